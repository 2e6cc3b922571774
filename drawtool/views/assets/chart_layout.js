// Enlarges one chart, scrolls charts into view, and resizes the row table.
import {accessStorage} from "./edit_queue.js"

const ROW_TABLE_HEIGHT_KEY = "drawtool-row-table-height"
const KEY_STEP = 40 // pixels

/** @param {Element | null | undefined} plot The plot to enlarge, or none to show all charts. */
function enlargePlot(plot) {
  // The class is on the plot, since a panel update resets the attributes of its card.
  for (const other of document.querySelectorAll(".plot")) other.classList.toggle("enlarged", other === plot)
}

/**
 * Scroll the card of `plot` into view. If another plot is enlarged, enlarge this one instead.
 * @param {Element} plot
 */
export function revealPlot(plot) {
  if (document.querySelector(".plot.enlarged")) enlargePlot(plot)
  plot.closest(".card")?.scrollIntoView({block: "nearest"})
}

/** @param {Element | null} card */
function toggleEnlarged(card) {
  const plot = card?.querySelector(".plot")
  if (!plot) return
  enlargePlot(plot.matches(".enlarged") ? null : plot)
  revealPlot(plot)
}

/** @param {number} height In pixels. The grid in `layout.css` clamps it to the window. */
function setRowTableHeight(height) {
  document.body.style.setProperty("--row-table-height", `${height}px`)
  accessStorage((storage) => storage.setItem(ROW_TABLE_HEIGHT_KEY, String(height)))
}

const getRowTableHeight = () => document.getElementById("rows")?.offsetHeight ?? 0

/**
 * @param {HTMLElement} splitter
 * @param {PointerEvent} start
 */
function startResize(splitter, start) {
  const bottom = start.clientY + getRowTableHeight()
  start.preventDefault() // which would select text
  splitter.setPointerCapture(start.pointerId)
  splitter.onpointermove = ({clientY}) => setRowTableHeight(bottom - clientY)
  splitter.onlostpointercapture = () => (splitter.onpointermove = null)
}

export function listenForLayoutChanges() {
  accessStorage((storage) => {
    const storedHeight = storage.getItem(ROW_TABLE_HEIGHT_KEY)
    if (storedHeight) setRowTableHeight(Number(storedHeight))
  })
  addEventListener("click", ({target}) => {
    if (target instanceof Element && target.closest("[data-enlarge]")) toggleEnlarged(target.closest(".card"))
  })
  addEventListener("pointerdown", (event) => {
    if (event.target instanceof HTMLElement && event.target.matches(".splitter")) startResize(event.target, event)
  })
  addEventListener("keydown", ({target, key}) => {
    const step = {ArrowUp: KEY_STEP, ArrowDown: -KEY_STEP}[key]
    if (step && target instanceof Element && target.matches(".splitter")) setRowTableHeight(getRowTableHeight() + step)
  })
}
