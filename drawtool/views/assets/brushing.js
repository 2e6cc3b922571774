// Gestures on parallel coordinates: a drag along an axis picks a range on it.
import {box} from "./geometry.js"
import {range} from "./ranging.js"
import {Surface, element, shape} from "./surface.js"

export class Brushing extends Surface {
  zooms = [false, false]

  cursor() {
    return "ns-resize"
  }

  click(pixel) {
    this.link.send("brush_axis", {axis: this.#axisAt(pixel), ends: null})
  }

  startDrag(from) {
    const axis = this.#axisAt(from)
    const height = (pixel) => {
      const [, up] = this.toPlace(pixel)
      return up <= 0 ? -Infinity : up >= 1 ? Infinity : up
    }
    let to = from
    return {
      move: (pixel) => (to = pixel),
      marks: () => this.#band(axis, [from, to].map((pixel) => this.toPlace(pixel)[1]), "draft"),
      end: (pixel) => this.link.send("brush_axis", {axis, ends: range(height(from), height(pixel)).flat()}),
    }
  }

  marks() {
    return this.about.axes.map(({ticks, brush}, axis) => {
      const [[x, y1], [, y2]] = this.toPixels([[axis, 0], [axis, 1]])
      return [
        element("line", {class: "rail", x1: x, x2: x, y1, y2}),
        brush && this.#band(axis, brush, "selected"),
        ticks.map(([up, text]) => element("text", {class: "level", x: x + 4, y: y1 + (y2 - y1) * up + 3}, text)),
      ]
    })
  }

  #band(axis, heights, kind) {
    const [[x, low], [, high]] = this.toPixels(heights.map((up) => [axis, up]))
    return shape(box([x - 8, low], [x + 8, high]), "#1a2230", kind)
  }

  #axisAt(pixel) {
    return Math.max(0, Math.min(this.about.axes.length - 1, Math.round(this.toPlace(pixel)[0])))
  }
}
