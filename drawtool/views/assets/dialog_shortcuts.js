// In a dialog, a key activates the control that names it in `aria-keyshortcuts`.

/** @param {KeyboardEvent} event */
export function activateDialogShortcut(event) {
  if (event.altKey || (event.target instanceof Element && event.target.matches("input, textarea, select"))) return
  if (document.querySelector("#offline[open]")) return
  const hasModifier = event.ctrlKey || event.metaKey
  const shortcut = hasModifier ? `Control+${event.shiftKey ? "Shift+" : ""}${event.key}` : event.key
  const control = document.querySelector(`#dialog [aria-keyshortcuts="${CSS.escape(shortcut)}" i]`)
  if (!(control instanceof HTMLElement)) return
  event.preventDefault()
  // A held key may step through rows, but must not label rows that were not read.
  if (!event.repeat || event.key.startsWith("Arrow")) control.click()
}
