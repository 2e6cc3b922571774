// Gestures on a chart with two axes: lasso, box, corners, and editing an outline.
import {area, box, distance, distanceToEdge, edges, holds, nearest} from "./geometry.js"
import {findInteriorPoint, layOutLabels} from "./map_labels.js"
import {REACH, RegionSurface} from "./regions.js"
import {element, handle, shape} from "./surface.js"
import {isUnboundedEdge, moveVertex} from "./unbounded.js"

const DOUBLE_CLICK = 450 // milliseconds
const SLIP = 25 // pixels that a hurried click may slide and still be a corner

export class Outlining extends RegionSurface {
  corners = [] // of the region being clicked, as places, so that they survive a zoom
  // The latest clicks, if each changed the selection. A click that does not makes them the first corners.
  candidates = []
  hovers = true
  #promotedCount = 0 // of `corners` that were candidates
  #selectingCount = 0 // of the first clicks, which selected a region and are not corners by default
  #last = {time: -Infinity, pixel: [0, 0], did: ""}

  constructor(...parameters) {
    super(...parameters)
    this.svg.addEventListener("pointerleave", ({pointerType}) => pointerType != "touch" && this.discardCandidates())
  }

  getVertices() {
    return [...super.getVertices(), ...this.corners]
  }

  discardCandidates() {
    this.candidates = []
    this.redraw()
  }

  outline(points) {
    return this.toPixels(points)
  }

  grips(points) {
    return this.toPixels(points)
  }

  cursor(pixel) {
    if (this.corners.length) return ""
    if (this.gripAt(pixel) >= 0) return "grab"
    if (this.#edgeAt(pixel) >= 0) return "copy"
    return this.#onSelected(pixel) ? "move" : ""
  }

  click(pixel, event) {
    const again = event.timeStamp - this.#last.time < DOUBLE_CLICK && distance(pixel, this.#last.pixel) < 5
    const did = this.#click(pixel, again ? this.#last.did : "")
    this.#last = {time: event.timeStamp, pixel, did}
  }

  // `before` is what the first half of a double click did.
  #click(pixel, before) {
    if (this.corners.length) return this.#addCorner(pixel)
    const candidates = this.candidates
    if (!candidates.length) this.#selectingCount = 0
    if (this.#findStart(candidates, pixel) >= 0) {
      this.#promoteCandidates(candidates)
      return this.#addCorner(pixel)
    }
    this.candidates = []
    if (["closed", "selected", "added"].includes(before)) return before
    const {selected} = this
    const [grip, edge, region] = [this.gripAt(pixel), this.#edgeAt(pixel), this.regionAt(pixel)]
    if (grip >= 0) {
      if (before != "gripped") return "gripped"
      this.reshape(selected, selected.points.toSpliced(grip, 1))
      return "closed"
    }
    if (edge >= 0) {
      this.reshape(selected, this.#insertVertex(selected, edge, pixel))
      return "added"
    }
    if (region?.id != this.surfaces.selected) {
      this.surfaces.select(region?.id ?? null)
      if (region && this.#selectingCount == candidates.length) this.#selectingCount++
      this.candidates = [...candidates, this.toPlace(pixel)]
      return "selected"
    }
    this.#promoteCandidates(candidates)
    return this.#addCorner(pixel)
  }

  #promoteCandidates(candidates) {
    if (this.surfaces.selected) this.surfaces.select(null)
    this.corners = candidates
    this.#promotedCount = candidates.length
    this.candidates = []
  }

  #addCorner(pixel) {
    const startIndex = this.#findStart(this.corners, pixel)
    if (startIndex >= 0) return this.close(startIndex)
    const last = this.toPixels(this.corners).at(-1)
    if (!last || distance(last, pixel) > 4) this.corners.push(this.toPlace(pixel))
    else this.#selectingCount = Math.min(this.#selectingCount, this.corners.length - 1)
    return "corner"
  }

  // The index of the first corner if a click at `pixel` closes the polygon, and otherwise -1.
  // It closes on the last corner again, which is what a double click is, or on the first.
  // Closing on a candidate makes it the first corner, whether or not it selected a region.
  #findStart(vertices, pixel) {
    const corners = this.toPixels(vertices)
    if (corners.length < 3) return -1
    if (distance(corners.at(-1), pixel) <= 4) return this.#getDefaultStart(corners)
    const starts = corners.slice(0, Math.min(this.#promotedCount + 1, corners.length - 2))
    return nearest(starts.map((corner) => distance(corner, pixel)), REACH)
  }

  // A selecting click is a corner only if there would otherwise be fewer than three.
  #getDefaultStart(corners) {
    return Math.min(this.#selectingCount, corners.length - 3)
  }

  close(startIndex) {
    if (this.candidates.length) this.#promoteCandidates(this.candidates)
    if (this.corners.length < 3) return "corner"
    this.draw(this.corners.slice(startIndex ?? this.#getDefaultStart(this.corners)))
    this.cancel()
    return "closed"
  }

  takeBack() {
    this.corners.pop()
    if (this.corners.length <= this.#selectingCount) this.corners = []
    this.redraw()
  }

  cancel() {
    const drafted = this.corners.length > 0
    this.corners = []
    this.candidates = []
    this.#promotedCount = this.#selectingCount = 0
    return super.cancel() || drafted
  }

  startDrag(from, event) {
    if (this.corners.length > 1) return {move() {}, end: () => this.#addCorner(from)}
    const candidates = this.candidates
    this.candidates = []
    if (event.shiftKey) return this.#boxing(from)
    const {selected} = this
    const [grip, edge] = [this.gripAt(from), this.#edgeAt(from)]
    if (grip >= 0) return this.reshaping(selected, (to) => moveVertex(selected.points, selected.open_sides, grip, this.toPlace(to)))
    if (edge >= 0) return this.reshaping(selected, (to) => this.#insertVertex(selected, edge, to))
    return this.#onSelected(from) ? this.moving(selected, from) : this.#lassoing(from, candidates)
  }

  #lassoing(from, candidates) {
    const path = [this.toPlace(from)]
    return {
      move: (pixel) => path.push(this.toPlace(pixel)),
      marks: () => shape(this.toPixels(path), this.color, "draft lasso"),
      end: (pixel) => {
        const reach = Math.max(...this.toPixels(path).map((step) => distance(step, from)))
        if (this.corners.length && reach < SLIP) return this.#addCorner(from)
        if (reach < (candidates.length ? SLIP : REACH)) {
          this.candidates = candidates
          return this.#click(from, "")
        }
        this.corners = [] // a stray click before the lasso
        this.draw([...path, this.toPlace(pixel)], {lasso: true, bounds: this.spans})
      },
    }
  }

  #boxing(from) {
    const start = this.toPlace(from)
    let corners = [start]
    this.corners = []
    return {
      move: (pixel) => (corners = box(start, this.toPlace(pixel))),
      marks: () => shape(this.toPixels(corners), this.color, "draft"),
      end: (pixel) => this.draw(box(start, this.toPlace(pixel)), {bounds: this.spans}),
    }
  }

  marks() {
    const corners = this.toPixels(this.corners)
    const startIndex = this.pointer ? this.#findStart(this.corners, this.pointer) : -1
    const firstIndex = this.#selectingCount
    return [
      super.marks(),
      this.about.keywords && this.#renderMapLabels(),
      this.candidates.length && this.pointer && shape([...this.toPixels(this.candidates), this.pointer], this.color, "candidate", "polyline"),
      corners.length && firstIndex && shape(corners.slice(0, firstIndex + 1), this.color, "candidate", "polyline"),
      corners.length && shape([...corners.slice(firstIndex), ...(this.pointer ? [this.pointer] : [])], this.color, "draft", "polyline"),
      corners.map((corner, at) => (at >= firstIndex || at == startIndex) && handle(corner, this.color, at == startIndex ? "closing" : "")),
    ]
  }

  // Regions on a map adjoin, so their titles go inside them. Keywords mark the clusters in no region.
  #renderMapLabels() {
    const regions = [...this.regions, ...this.about.proposed]
      .map((region) => ({text: region.title, outline: this.getVisibleOutline(region), isSelected: region.id === this.surfaces.selected}))
      .sort((first, second) => second.isSelected - first.isSelected || area(second.outline) - area(first.outline))
    const titles = regions.map(({text, outline}) => ({...findInteriorPoint(outline, this.size), text, isKeyword: false}))
    const keywords = this.toPixels(this.about.keywords.map(({point}) => point))
      .map(([x, y], index) => ({x, y, text: this.about.keywords[index].text, isKeyword: true}))
      .filter(({x, y}) => !regions.some(({outline}) => holds(outline, [x, y])))
    return layOutLabels([...titles, ...keywords], this.size).map(({x, y, text, isKeyword}) =>
      element("text", {class: isKeyword ? "keyword" : "title", x, y: y + 4}, text),
    )
  }

  #insertVertex({points, open_sides}, edgeIndex, pixel) {
    const [start, end] = edges(points)[edgeIndex]
    const midpoint = start.map((coordinate, axis) => (coordinate + end[axis]) / 2)
    return moveVertex(points.toSpliced(edgeIndex + 1, 0, midpoint), open_sides, edgeIndex + 1, this.toPlace(pixel))
  }

  #edgeAt(pixel) {
    const sides = this.selected ? edges(this.outline(this.selected.points)) : []
    const {points, open_sides} = this.selected ?? {}
    const index = nearest(sides.map((side) => distanceToEdge(pixel, side)), 5)
    return index >= 0 && isUnboundedEdge(points, open_sides, index) ? -1 : index
  }

  #onSelected(pixel) {
    return this.selected && holds(this.getVisibleOutline(this.selected), pixel)
  }
}
