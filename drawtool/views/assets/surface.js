// A layer over one Bokeh plot. It turns the pointer into clicks and drags, and zooms and pans.
// Places are in the plot's scaled space; pixels count from the corner of its frame.
import {distance} from "./geometry.js"

const DRAG_FROM = 4 // pixels; less is a click, however long the button is held
const VIEWPORT_DEBOUNCE = 90 // milliseconds
const RESET_MARGIN = 0.03 // of the span, beyond a vertex that lies outside the default viewport

export class Surface {
  pointer = null
  drag = null // {move(pixel), end(pixel), marks()}
  zooms = [true, true]
  #press = null
  #looked = ""
  #viewportChangeTime = -Infinity
  #removal = new AbortController()

  constructor(surfaces, key, slot, about) {
    Object.assign(this, {surfaces, link: surfaces.link, key, slot, about})
    this.plot = this.link.doc.get_model_by_id(about.plot)
    this.svg = element("svg", {class: "surface", tabindex: -1, width: 0, height: 0})
    this.#listen()
    this.#mounted = this.#mount()
  }

  // What each kind of surface provides.
  click(pixel, event) {}
  startDrag(pixel, event) {}
  marks() {}
  getVertices() {
    return []
  }
  cursor(pixel) {
    return ""
  }

  #mounted
  async #mount() {
    this.unmountPlot = await this.link.session.mountPlot(this.plot, this.slot, (bounds) => this.#fit(bounds))
    this.slot.append(this.svg)
  }

  async remove() {
    clearTimeout(this.resting)
    this.#removal.abort()
    this.svg.remove()
    await this.#mounted
    this.svg.remove()
    this.unmountPlot()
  }

  get spans() {
    return [this.plot.x_range, this.plot.y_range].map(({start, end}) => [start, end])
  }

  // The size of one pixel along each axis.
  get pixel() {
    return this.spans.map(([start, end], at) => (end - start) / this.size[at])
  }

  toPlace([x, y]) {
    const [[left], [, top]] = this.spans
    const [across, down] = this.pixel
    return [left + x * across, top - y * down]
  }

  toPixels(places) {
    const [[left], [, top]] = this.spans
    const [across, down] = this.pixel
    return places.map(([x, y]) => [(x - left) / across, (top - y) / down])
  }

  send(action, details) {
    this.link.send(action, {...details, pixel_size: this.pixel})
  }

  cancel() {
    const active = this.drag != null
    this.drag = this.#press = null
    this.redraw()
    return active
  }

  goHome() {
    const vertices = this.getVertices()
    const extendSpan = ([low, high], axisIndex) => {
      const coordinates = vertices.map((vertex) => vertex[axisIndex]).filter(Number.isFinite)
      const [min, max] = [Math.min(low, ...coordinates), Math.max(high, ...coordinates)]
      const margin = (max - min) * RESET_MARGIN
      return [min < low ? min - margin : low, max > high ? max + margin : high]
    }
    this.#show(this.about.home.map(extendSpan))
  }

  redraw() {
    if (!this.size) return
    const marks = [this.marks(), this.drag?.marks?.()].flat(Infinity).filter(Boolean)
    this.svg.replaceChildren(...marks)
  }

  #show(spans) {
    const sane = ([low, high]) => isFinite(high - low) && high - low > 1e-11 * Math.abs(high)
    if (!spans.every(sane)) return
    for (const [at, range] of [this.plot.x_range, this.plot.y_range].entries()) {
      if (this.zooms[at]) range.setv({start: spans[at][0], end: spans[at][1]}, {sync: false})
    }
    if (this.size) this.#reportViewport() // before the repaint, so that Python works meanwhile
  }

  #fit({left, top, width, height}) {
    if (!(width > 0 && height > 0)) return
    this.size = [width, height]
    Object.assign(this.svg.style, {left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px`})
    this.redraw()
    this.#reportViewport()
  }

  #reportViewport() {
    const [x, y] = this.spans
    const look = {chart: this.key, x, y, size: this.size.map(Math.round)}
    if (JSON.stringify(look) == this.#looked || !this.zooms[0]) return
    this.#looked = JSON.stringify(look)
    clearTimeout(this.resting)
    // A single change is sent at once. Of a series of them, only the first and the last are sent.
    const sendViewport = () => this.link.send("set_viewport", look)
    if (performance.now() - this.#viewportChangeTime > VIEWPORT_DEBOUNCE) sendViewport()
    else this.resting = setTimeout(sendViewport, VIEWPORT_DEBOUNCE)
    this.#viewportChangeTime = performance.now()
    this.surfaces.settle()
  }

  #listen() {
    const on = (type, handle, target = this.svg) => {
      const listener = (event) => {
        const {left, top} = this.svg.getBoundingClientRect()
        handle.call(this, [event.clientX - left, event.clientY - top], event)
      }
      target.addEventListener(type, listener, {signal: this.#removal.signal})
    }
    on("pointerdown", this.#down)
    on("pointermove", this.#move)
    on("pointerup", this.#up)
    on("wheel", this.#wheel, this.slot) // which includes the axes
    on("pointercancel", this.cancel)
    on("contextmenu", (_, event) => event.preventDefault())
    on("pointerleave", () => {
      this.pointer = null
      this.surfaces.tip.hide()
      this.redraw()
    })
  }

  #down(pixel, event) {
    this.svg.focus({preventScroll: true}) // which also commits any text being typed
    this.svg.setPointerCapture(event.pointerId)
    this.surfaces.tip.hide()
    this.#press = {pixel, event}
  }

  #move(pixel, event) {
    this.pointer = pixel
    const press = this.#press
    if (press && !this.drag && distance(pixel, press.pixel) > DRAG_FROM) {
      const pans = press.event.button != 0 || this.surfaces.panning
      if (!pans) this.surfaces.cancel(this)
      this.drag = pans ? this.#pan(press.pixel) : this.startDrag(press.pixel, press.event)
    }
    if (this.drag) {
      const {left, top} = this.svg.getBoundingClientRect()
      const steps = event.getCoalescedEvents?.() ?? [] // a busy page merges moves; a lasso needs all
      for (const step of steps.length ? steps : [event]) this.drag.move([step.clientX - left, step.clientY - top])
    } else if (!press) {
      this.svg.style.cursor = this.surfaces.panning ? "grab" : this.cursor(pixel)
      this.surfaces.tip.follow(this, pixel, event)
    }
    this.redraw()
  }

  #up(pixel, event) {
    const [press, drag] = [this.#press, this.drag]
    this.#press = this.drag = null
    if (drag) drag.end?.(pixel)
    else if (press?.event.button == 0) {
      this.surfaces.cancel(this)
      this.click(press.pixel, event)
    }
    this.redraw()
  }

  #pan(from) {
    const [spans, pixel] = [this.spans, this.pixel]
    const move = ([x, y]) => {
      const by = [(from[0] - x) * pixel[0], (y - from[1]) * pixel[1]]
      this.#show(spans.map((span, at) => span.map((end) => end + by[at])))
    }
    return {move}
  }

  #wheel(pixel, event) {
    if (!this.zooms[0] || !this.size) return
    event.preventDefault()
    this.surfaces.tip.hide()
    const turn = event.deltaY * (event.deltaMode == WheelEvent.DOM_DELTA_PIXEL ? 1 : 30)
    const factor = Math.exp(Math.max(-300, Math.min(300, turn)) / 500)
    const centre = this.toPlace(pixel)
    // Over the ticks of one axis, the other axis keeps its span.
    const isFixed = [pixel[0] < 0, pixel[1] > this.size[1]]
    const zoomSpan = (span, at) => (isFixed[at] ? span : span.map((end) => centre[at] + (end - centre[at]) * factor))
    this.#show(this.spans.map(zoomSpan))
  }
}

export function element(name, attributes, text) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name)
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value)
  if (text) made.textContent = text
  return made
}

export function shape(corners, color, kind = "", name = "polygon") {
  return element(name, {class: `shape ${kind}`, color, points: corners.join(" ")})
}

export function handle([cx, cy], color, kind = "") {
  return element("circle", {class: `handle ${kind}`, color, cx, cy, r: kind ? 6 : 4})
}
