// What outlines and ranges have in common: being shown, selected, moved and reshaped.
import {area, distance, distanceToEdge, edges, holds, nearest} from "./geometry.js"
import {Surface, element, handle, shape} from "./surface.js"
import {computeArrowheads, extendOutline} from "./unbounded.js"

export const REACH = 8 // pixels

export class RegionSurface extends Surface {
  // Each kind provides: outline(points) and grips(points), both in pixels.

  get color() {
    return this.surfaces.state.color
  }

  // Python's regions, with the reshapes that it has not confirmed yet.
  get regions() {
    return this.about.regions.map((region) => {
      const moved = this.link.unconfirmed.findLast((sent) => sent.do == "reshape_region" && sent.details.region == region.id)
      const points = this.drag?.region == region.id ? this.drag.points : moved?.details.points
      return {...region, points: points ?? region.points}
    })
  }

  get selected() {
    return this.regions.find(({id}) => id == this.surfaces.selected)
  }

  getVertices() {
    return [...this.regions, ...this.about.proposed].flatMap(({points}) => points)
  }

  // The outline in pixels, which reaches past the frame where the region is unbounded.
  getVisibleOutline({points, open_sides}) {
    return extendOutline(this.outline(points), open_sides, this.size)
  }

  // The smallest, so that an exception can be picked out of the region around it.
  regionAt(pixel) {
    const hits = this.regions
      .map((region) => ({region, corners: this.getVisibleOutline(region)}))
      .filter(({corners}) => holds(corners, pixel) || edges(corners).some((e) => distanceToEdge(pixel, e) < 3))
    return hits.sort((one, other) => area(one.corners) - area(other.corners))[0]?.region
  }

  marks() {
    const {selected} = this.surfaces
    const drawn = this.link.unconfirmed.filter((sent) => sent.do == "draw_region" && sent.details.chart == this.key)
    const show = (region, kind) => {
      const corners = this.getVisibleOutline(region)
      const outline = shape(corners, region.color, kind)
      if (kind != "proposed") outline.dataset.region = region.id
      const arrowheads = computeArrowheads(corners, region.open_sides, this.size)
      return [outline, arrowheads.map((points) => element("polyline", {class: "arrowhead", color: region.color, points: points.join(" ")})), !this.about.keywords && this.#title(corners, region.title, region.open_sides.includes("top") ? 27 : 14)]
    }
    return [
      this.regions.map((region) => show(region, region.id == selected ? "selected" : "")),
      this.about.proposed.map((region) => show(region, "proposed")),
      drawn.map(({details}) => shape(this.outline(details.points), this.color, "draft")),
      this.selected && this.grips(this.selected.points).map((grip) => handle(grip, this.selected.color)),
    ]
  }

  draw(points, more = {}) {
    this.send("draw_region", {chart: this.key, axes_digest: this.link.axesDigests[this.key], points, ...more})
  }

  reshape(region, points) {
    this.send("reshape_region", {region: region.id, points})
  }

  // A drag that gives a region the points `change(pixel)`.
  reshaping(region, change) {
    const drag = {
      region: region.id,
      points: region.points,
      move: (pixel) => (drag.points = change(pixel)),
      end: (pixel) => this.reshape(region, change(pixel)),
    }
    return drag
  }

  moving(region, from) {
    const start = this.toPlace(from)
    return this.reshaping(region, (pixel) => {
      const by = this.toPlace(pixel).map((place, at) => place - start[at])
      return region.points.map((point) => point.map((place, at) => (place == null ? null : place + by[at])))
    })
  }

  gripAt(pixel) {
    const distances = this.selected ? this.grips(this.selected.points).map((grip) => distance(grip, pixel)) : []
    return nearest(distances, REACH)
  }

  #title(corners, text, minBaseline) {
    const [width, height] = this.size
    const within = (value, low, high) => Math.max(low, Math.min(high, value))
    const [xs, ys] = [0, 1].map((at) => corners.map((corner) => corner[at]))
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)]
    if (right < 0 || left > width || bottom < 0 || top > height) return null
    const peak = xs.filter((_, at) => ys[at] < top + 1)
    const x = (Math.max(0, Math.min(...peak)) + Math.min(width, Math.max(...peak))) / 2
    return element("text", {x: within(x, 30, width - 30), y: within(top - 7, minBaseline, height)}, text)
  }
}
