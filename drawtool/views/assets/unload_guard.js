// Loaded before BokehJS, whose own `beforeunload` listener disables its `connection_lost` event
// for good, even if the user then stays on the page.

export const unloadGuard = {hasUnsavedEdits: () => false}

addEventListener("beforeunload", (event) => {
  if (!unloadGuard.hasUnsavedEdits()) return
  event.preventDefault()
  event.stopImmediatePropagation()
})
