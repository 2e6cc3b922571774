// Shows the HTML that Python renders, and turns the use of its controls into actions.
import {morph} from "./morph.js"

const dialog = document.getElementById("dialog")
const TYPING_PAUSE = 500

export function showPanels(panels) {
  for (const [id, html] of Object.entries(panels)) morph(document.getElementById(id), html)
  if (panels.dialog === "") dialog.close()
  else if (panels.dialog && !dialog.open) dialog.showModal()
}

export function notify(text, error = false) {
  const notices = document.getElementById("notices")
  const line = Object.assign(document.createElement("p"), {textContent: text})
  line.className = error ? "error" : ""
  for (const old of [...notices.children]) if (old.textContent == text) old.remove()
  notices.append(line)
  if (notices.children.length > 3) notices.firstChild.remove()
  notices.hidePopover() // showing it anew lifts it above an open dialog
  notices.showPopover()
  setTimeout(() => line.remove(), 4000 + 50 * text.length)
  return line
}

// Shows the saved values again after a refusal, which `morph` does not do while the HTML is unchanged.
export function restoreFields() {
  for (const input of document.querySelectorAll("input[data-do]:not([data-live], [type=file])")) {
    if (input.type == "checkbox") input.checked = input.defaultChecked
    else input.value = input.defaultValue
  }
}

export function receiveFiles({download, copy}) {
  if (download?.ticket) save(`download/${download.ticket}${location.search}`, "")
  else if (download) save(URL.createObjectURL(new Blob([download.text])), download.name)
  if (copy) {
    // There is no `navigator.clipboard` on a shared http:// link.
    Promise.try(() => navigator.clipboard.writeText(copy)).then(
      () => notify("Copied."),
      () => notify("The browser did not allow copying. Download it instead.", true),
    )
  }
}

function save(href, download) {
  Object.assign(document.createElement("a"), {href, download}).click()
}

export function listen(link) {
  const act = (control, ...parts) => link.sendParts(control.dataset.do, [control.dataset.arguments, ...parts])
  const submit = (form) => act(form, formValues(form))
  let typing

  addEventListener("click", ({target}) => {
    const control = target.closest("[data-do]")
    for (const menu of document.querySelectorAll(".menu[open]")) {
      if (!menu.contains(target) || target.closest("button")) menu.open = false
    }
    if (control?.matches("button, tr")) act(control)
  })
  const changed = ({target}) => {
    clearTimeout(typing)
    if (target.type == "file") upload(target, act)
    else if (target.dataset.do && target.checkValidity()) act(target, `{"value":${jsonValue(target)}}`)
    else if (target.dataset.do) {
      notify(target.validationMessage, true)
      restoreFields()
    } else if (target.form?.matches("[data-live]")) submit(target.form)
  }
  addEventListener("change", changed)
  // Text is saved during a pause as well, so that closing the tab does not lose it.
  addEventListener("input", (event) => {
    clearTimeout(typing)
    const {target} = event
    if (target.closest("[data-live]")) typing = setTimeout(changed, TYPING_PAUSE, {target})
  })
  addEventListener("submit", (event) => {
    event.preventDefault()
    submit(event.target)
    if (event.target.matches("[data-reset]")) {
      event.target.reset()
      document.activeElement.blur()
    }
  })
  dialog.addEventListener("close", () => dialog.firstElementChild && link.send("close_dialog"))
}

function jsonValue(control) {
  if (control.type == "checkbox") return JSON.stringify(control.checked)
  return control.matches("select") ? control.value : JSON.stringify(control.value)
}

function formValues(form) {
  const controls = [...form.elements].filter((control) => control.name)
  const entries = [...Map.groupBy(controls, (control) => control.name)].map(([name, group]) => {
    const values = group.map(jsonValue).join()
    return `"${name}":${"many" in group[0].dataset ? `[${values}]` : values}`
  })
  return `{${entries.join()}}`
}

// Over HTTP, since a websocket drops large messages without a word.
function upload(input, act) {
  const [file] = input.files
  if (!file) return
  input.value = ""
  input.closest(".menu")?.removeAttribute("open")
  const request = new XMLHttpRequest()
  const notice = notify(`Sending ${file.name}…`)
  request.open("PUT", `upload${location.search}&name=${encodeURIComponent(file.name)}`)
  request.upload.onprogress = ({loaded, total}) => {
    notice.textContent = `Sending ${file.name}… ${Math.floor((100 * loaded) / total)}%`
    document.getElementById("notices").append(notice)
  }
  request.onloadend = () => {
    notice.remove()
    const plain = request.getResponseHeader("Content-Type")?.startsWith("text/html") == false
    if (request.status == 200) act(input, JSON.stringify({ticket: request.responseText}))
    else notify(plain ? request.responseText : `${file.name} could not be sent. Is it too large?`, true)
  }
  request.send(file)
}
