// Keys work wherever the pointer is, except while typing. A dialog has its own.
import {activateDialogShortcut} from "./dialog_shortcuts.js"

const KEEPS_CANDIDATES = new Set(["Enter", " ", "Shift", "Control", "Alt", "Meta"])

let isTabbing = false // the focus was last moved with the keyboard

export function listenForKeys(link, surfaces) {
  addEventListener("pointerdown", () => (isTabbing = false))
  addEventListener("keyup", ({code}) => code == "Space" && (surfaces.panning = false))
  addEventListener("blur", () => (surfaces.panning = false))
  addEventListener("keydown", (event) => {
    const {target} = event
    isTabbing ||= event.key == "Tab"
    if (!KEEPS_CANDIDATES.has(event.key)) surfaces.discardCandidates()
    if (document.querySelector("dialog[open]")) return activateDialogShortcut(event)
    if (target.matches("textarea, input:not([type=checkbox], [type=range], [type=file])")) {
      if (event.key == "Escape") target.blur()
      return
    }
    if (handle(event, link, surfaces) !== false) event.preventDefault()
  })
}

function handle(event, link, surfaces) {
  const key = event.key.toLowerCase()
  const {selected, drafting} = surfaces
  if (event.ctrlKey || event.metaKey) {
    if (key == "z" && drafting && !event.shiftKey) return drafting.takeBack()
    if (key == "z") return link.send(event.shiftKey ? "redo_edit" : "undo_edit")
    if (key == "y") return link.send("redo_edit")
    if (key == "d" && selected) return link.send("duplicate_region", {region: selected})
    return false
  }
  if (key == "escape") return escape(surfaces)
  if (key == "enter" && surfaces.closable) return surfaces.closable.close()
  if (key == "delete" || key == "backspace") {
    if (drafting) return drafting.takeBack()
    return selected ? link.send("delete_region", {region: selected}) : false
  }
  if (key == " ") return startPanning(event.target, surfaces)
  if (key == "?") return link.send("show_help")
  if (event.altKey) return false
  if (key == "r") return surfaces.goHome()
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`)
  return control ? control.click() : /^\d$/.test(key) // an unused digit must not change a dropdown
}

// Space still activates a control that was reached with Tab, but not one that was clicked.
function startPanning(target, surfaces) {
  surfaces.panning = true
  if (!target.matches("button, select, summary, input")) return
  if (isTabbing) return false
  target.blur()
}

function escape(surfaces) {
  const menu = document.querySelector(".menu[open]")
  if (menu) menu.open = false
  else if (!surfaces.cancel() && document.body.matches(".editor")) surfaces.select(null)
}
