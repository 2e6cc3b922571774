// The line to Python: numbered actions out, panels and confirmations in, and getting back after a loss.
import {BokehSession} from "./bokeh_compat.js"
import {EditQueue} from "./edit_queue.js"
import {receiveFiles} from "./panels.js"
import {unloadGuard} from "./unload_guard.js"

// Sent again if the connection drops before they are confirmed. The editor skips an id that it has handled.
const REPEATABLE = new Set([
  "set_active_label", "add_label", "change_label", "merge_label", "remove_label", "set_default_label",
  "set_task",
  "draw_region", "reshape_region", "set_region_label", "set_region_name", "set_region_note", "set_region_priority",
  "set_region_side", "set_region_override",
  "duplicate_region", "delete_region", "reveal_region", "set_coordinates", "accept_proposal", "save_brush",
  "add_chart", "add_ratio_chart", "add_suggested_chart", "set_axis_column", "set_axis_scale", "set_axis_jitter",
  "set_chart_parent", "show_chart", "close_chart", "delete_chart", "open_drawing", "undo_edit", "redo_edit",
  "add_map", "add_child_map",
  "set_manual_label", "remove_manual_label", "answer_review",
  "select_sketch_label", "rename_sketch_label",
])
const NOT_EDITS = new Set(["start_session", "set_viewport", "start_baseline", "select_region", "search_rows"])
// The sketch page does not skip handled ids, so only its idempotent actions are sent again.
const isQueued = (action) => REPEATABLE.has(action) && (document.body.matches(".editor") || action.includes("sketch"))

let isReconnecting = false

export class Link {
  unconfirmed = []
  axesDigests = {}
  onMessage = () => {}
  #number = 0
  #pen = null
  #unsaved = null
  #queue = new EditQueue()

  static async open() {
    const session = await BokehSession.openConnection(document.body.dataset.session)
    if (!session) return recover()
    return new Link(session.document, session)
  }

  constructor(doc, session) {
    this.doc = doc
    this.session = session
    this.bridge = doc.roots()[0]
    this.bridge.properties.outbox.change.connect(() => this.#receive(JSON.parse(this.bridge.outbox)))
    let leaving = false
    addEventListener("pagehide", () => {
      leaving = true
      this.#queue.storeEdits(this.#getPendingEdits(), this.#pen)
    })
    unloadGuard.hasUnsavedEdits = () => !isReconnecting && Boolean(this.#unsaved || this.#getPendingEdits().length)
    doc.on_event("connection_lost", () => {
      if (leaving) return
      recover(this.#unsaved)
    })
  }

  start() {
    this.send("start_session")
    for (const edit of this.#queue.restoredEdits) this.#post({...edit, replay: true}, JSON.parse(edit.arguments[0]))
  }

  send(action, details = {}) {
    this.sendParts(action, [JSON.stringify(details)], details)
  }

  // Each part is JSON text, which passes through unparsed so that no long integer is rounded.
  sendParts(action, parts, details = {}) {
    this.#post({do: action, arguments: parts, edit: isQueued(action) ? ++this.#queue.lastEditId : undefined}, details)
  }

  #getPendingEdits() {
    const edits = this.unconfirmed.filter(({edit}) => edit !== undefined)
    return edits.map((sent) => ({do: sent.do, arguments: sent.arguments, edit: sent.edit}))
  }

  #post(request, details) {
    const message = {...request, number: ++this.#number, client: this.#queue.clientId}
    this.#queue.updateStallTimer(request.edit !== undefined, false)
    this.unconfirmed.push({...message, details})
    this.#showSaving()
    this.bridge.inbox = JSON.stringify(message)
  }

  // For a question that changes nothing, and so needs no confirmation.
  ask(action, details) {
    const message = {number: ++this.#number, do: action, arguments: [JSON.stringify(details)]}
    this.bridge.inbox = JSON.stringify({...message, client: this.#queue.clientId, quiet: true})
  }

  #receive(message) {
    if (message.confirmed !== undefined) {
      this.unconfirmed = this.unconfirmed.filter(({number}) => number > message.confirmed)
      this.#pen = message.state.pen
      this.#unsaved = message.state.unsaved
      this.axesDigests = message.state.axes_digests
      this.#queue.updateStallTimer(this.#getPendingEdits().length > 0, true)
    }
    this.onMessage(message)
    this.#showSaving()
  }

  #showSaving() {
    document.body.classList.toggle("saving", this.unconfirmed.some((sent) => !NOT_EDITS.has(sent.do)))
  }
}

// The page may hold the only copy, so it must not load afresh before that is downloaded.
async function rescue(download) {
  const [offer, waiting] = ["unsaved", "waiting"].map((id) => document.getElementById(`offline-${id}`))
  offer.hidden = false
  waiting.hidden = true
  await new Promise((go) => (offer.querySelector("button").onclick = () => go(receiveFiles({download}))))
}

// Waits for the server, then loads the page afresh: all that matters is kept on the Python side.
async function recover(unsaved) {
  const dialog = document.getElementById("offline")
  dialog.addEventListener("close", () => dialog.showModal())
  dialog.showModal()
  if (unsaved) await rescue(unsaved)
  const {resume} = document.body.dataset
  const queries = [location.search, ...(resume ? [`?token=${resume}`] : [])]
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 300))
    let status = 0
    for (const query of queries) {
      status = await fetch(`alive${query}`).then((answer) => answer.status, () => 0)
      if (status == 204) {
        isReconnecting = true
        location.replace(query)
        return new Promise(() => {})
      }
    }
    document.getElementById("offline-refused").hidden = status != 403
    document.getElementById("offline-waiting").hidden = status == 403
  }
}
