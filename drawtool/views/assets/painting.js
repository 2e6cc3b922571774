// Gestures on a sketch: each stroke goes to Python, which scatters points along it.
import {Surface, element} from "./surface.js"

export class Painting extends Surface {
  zooms = [false, false]

  click(pixel) {
    this.send("add_stroke", {points: [this.toPlace(pixel)]})
  }

  startDrag(from) {
    const path = [from]
    return {
      move: (pixel) => path.push(pixel),
      marks: () => this.#stroke(path),
      end: () => this.send("add_stroke", {points: path.map((pixel) => this.toPlace(pixel))}),
    }
  }

  marks() {
    return this.pointer && !this.drag && this.#stroke([this.pointer, this.pointer])
  }

  #stroke(path) {
    const style = {color: this.surfaces.state.color, "stroke-width": 2 * this.about.size}
    return element("polyline", {class: "stroke", points: path.join(" "), ...style})
  }
}
