// Gestures on a histogram: drag for a range, and past the edge for an open end.
import {box, nearest} from "./geometry.js"
import {REACH, RegionSurface} from "./regions.js"
import {shape} from "./surface.js"

export class Ranging extends RegionSurface {
  zooms = [true, false]

  #ends(points) {
    const open = [-2, this.size[0] + 2]
    return points.map(([place], at) => (place == null ? open[at] : this.toPixels([[place, 0]])[0][0]))
  }

  outline(points) {
    const [low, high] = this.#ends(points)
    return box([low, -2], [high, this.size[1] + 2])
  }

  grips(points) {
    return this.#ends(points).map((x) => [x, this.size[1] / 2])
  }

  gripAt([x]) {
    return nearest(this.selected ? this.#ends(this.selected.points).map((end) => Math.abs(end - x)) : [], REACH)
  }

  cursor(pixel) {
    return this.gripAt(pixel) >= 0 ? "ew-resize" : this.#onSelected(pixel) ? "move" : ""
  }

  click(pixel) {
    this.surfaces.select(this.regionAt(pixel)?.id ?? null)
  }

  startDrag(from) {
    const {selected} = this
    const grip = this.gripAt(from)
    if (grip >= 0) {
      const fixed = selected.points[1 - grip][0] ?? (grip == 0 ? Infinity : -Infinity)
      return this.reshaping(selected, (to) => range(fixed, this.#endAt(to)))
    }
    if (this.#onSelected(from)) return this.moving(selected, from)
    const start = this.#endAt(from)
    let points = range(start, start)
    return {
      move: (to) => (points = range(start, this.#endAt(to))),
      marks: () => shape(this.outline(points), this.color, "draft"),
      end: (to) => this.draw(range(start, this.#endAt(to))),
    }
  }

  #endAt(pixel) {
    return pixel[0] <= 1 ? -Infinity : pixel[0] >= this.size[0] - 1 ? Infinity : this.toPlace(pixel)[0]
  }

  #onSelected(pixel) {
    return this.selected && this.regionAt(pixel)?.id == this.selected.id
  }
}

export function range(one, other) {
  return [Math.min(one, other), Math.max(one, other)].map((end) => [isFinite(end) ? end : null])
}
