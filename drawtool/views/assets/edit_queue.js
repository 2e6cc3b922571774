// Identifies this tab and its edits, and carries the unconfirmed edits across a page load.

/** @typedef {{do: string, arguments: string[], edit: number}} QueuedEdit */

const STORAGE_KEY = `drawtool ${location.pathname} ${document.body.dataset.drawing}`
const STALL_TIMEOUT_MS = 3000

export class EditQueue {
  /** @type {string} */
  clientId = crypto.getRandomValues(new Uint32Array(4)).join("-")
  lastEditId = 0
  /** @type {QueuedEdit[]} The edits that the previous page of this tab left unconfirmed. */
  restoredEdits = []
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #stallTimer

  constructor() {
    accessStorage((storage) => {
      const stored = JSON.parse(storage.getItem(STORAGE_KEY) ?? "{}")
      storage.removeItem(STORAGE_KEY) // a duplicated tab copies the storage, but needs its own id
      this.clientId = stored.clientId ?? this.clientId
      this.lastEditId = stored.lastEditId ?? 0
      this.restoredEdits = stored.edits ?? []
    })
  }

  /**
   * Store `edits` for the next page load, preceded by the last confirmed active label. That has
   * the id of the last confirmed edit, so that only a restarted server applies it.
   * @param {QueuedEdit[]} edits
   * @param {string | null} activeLabelArguments
   */
  storeEdits(edits, activeLabelArguments) {
    const {clientId, lastEditId} = this
    const edit = (edits[0]?.edit ?? lastEditId + 1) - 1
    const prefix = activeLabelArguments ? [{do: "set_active_label", arguments: [activeLabelArguments], edit}] : []
    const stored = JSON.stringify({clientId, lastEditId, edits: [...prefix, ...edits]})
    accessStorage((storage) => storage.setItem(STORAGE_KEY, stored))
  }

  /**
   * Set the class `stalled` on the body once edits have been pending for `STALL_TIMEOUT_MS`
   * without a reply.
   * @param {boolean} hasPendingEdits
   * @param {boolean} hasReply
   */
  updateStallTimer(hasPendingEdits, hasReply) {
    if (hasReply) {
      clearTimeout(this.#stallTimer)
      this.#stallTimer = undefined
      document.body.classList.remove("stalled")
    }
    if (hasPendingEdits) this.#stallTimer ??= setTimeout(() => document.body.classList.add("stalled"), STALL_TIMEOUT_MS)
  }
}

/** @param {(storage: Storage) => void} callback */
export function accessStorage(callback) {
  try {
    callback(sessionStorage)
  } catch (error) {
    // A browser may deny storage to a notebook's frame.
    if (!(error instanceof DOMException && error.name === "SecurityError")) throw error
  }
}
