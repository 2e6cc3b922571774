// The display and editing of outlines with unbounded sides. rules/geometry/unbounded.py does the matching.

/** @typedef {number[]} Point */
/** @typedef {"left" | "right" | "bottom" | "top"} Side */

// The axis index of each side, and its direction in scaled space.
const SIDES = {left: [0, -1], right: [0, 1], bottom: [1, -1], top: [1, 1]}
const OVERFLOW = 10 // pixels beyond the frame, which hide the stroke of an unbounded side
const ARROW_SIZE = 5

/**
 * @param {Point[]} points
 * @param {number} axis
 * @param {number} direction
 */
function findExtreme(points, axis, direction) {
  return direction * points.reduce((extreme, point) => Math.max(extreme, direction * point[axis]), -Infinity)
}

/**
 * Pixels count downwards, unlike scaled space.
 * @param {Side} side
 * @param {number[]} size
 */
function locateFrameEdge(side, size) {
  const [axis, scaledDirection] = SIDES[side]
  const direction = axis ? -scaledDirection : scaledDirection
  return {axis, direction, frameEdge: direction > 0 ? size[axis] : 0}
}

/**
 * Returns the intervals between the vertices at `edge` that the outline traces, and how often.
 * @param {Point[]} points
 * @param {number} axis
 * @param {number} edge
 */
function findTracedIntervals(points, axis, edge) {
  const segments = points
    .map((point, index) => [point, points[(index + 1) % points.length]])
    .filter((ends) => ends.every((end) => end[axis] === edge))
    .map((ends) => ends.map((end) => end[1 - axis]).sort((a, b) => a - b))
  const breakpoints = [...new Set(segments.flat())].sort((a, b) => a - b)
  return breakpoints
    .slice(1)
    .map((high, index) => {
      const low = breakpoints[index]
      return {low, high, count: segments.filter(([start, end]) => start <= low && high <= end).length}
    })
    .filter(({count}) => count)
}

/**
 * Returns the outline `pixels`, extended past a frame of `size` on each of `sides`.
 * @param {Point[]} pixels
 * @param {Side[]} sides
 * @param {number[]} size
 */
export function extendOutline(pixels, sides, size) {
  return sides.reduce((points, side) => {
    const {axis, direction, frameEdge} = locateFrameEdge(side, size)
    const edge = findExtreme(points, axis, direction)
    const limit = direction * (Math.max(direction * edge, direction * frameEdge) + OVERFLOW)
    // The even-odd rule would leave the extension of a retraced interval empty.
    const retraced = findTracedIntervals(points, axis, edge).filter(({count}) => count % 2 === 0)
    const pendingEnds = new Map(retraced.map(({low, high}) => [low, high]))
    return points.flatMap((point, index) => {
      if (point[axis] !== edge) return [point]
      const [before, after] = [-1, 1].map((step) => (points.at((index + step) % points.length)?.[axis] === edge ? [] : [point]))
      const moved = point.with(axis, limit)
      const high = pendingEnds.get(point[1 - axis])
      pendingEnds.delete(point[1 - axis])
      const loop = high === undefined ? [] : [moved.with(1 - axis, high), point.with(1 - axis, high), point, moved]
      return [...before, moved, ...loop, ...after]
    })
  }, pixels)
}

/**
 * Returns an arrowhead for each visible part of `extended` that leaves the frame on one of `sides`.
 * @param {Point[]} extended An outline in pixels, which reaches past the frame on `sides`.
 * @param {Side[]} sides
 * @param {number[]} size
 */
export function computeArrowheads(extended, sides, size) {
  return sides.flatMap((side) => {
    const {axis, direction, frameEdge} = locateFrameEdge(side, size)
    if (direction * (findExtreme(extended, axis, -direction) - frameEdge) > -3 * ARROW_SIZE) return []
    const tip = frameEdge - direction * ARROW_SIZE
    const base = tip - direction * ARROW_SIZE
    /** @type {number[][]} */
    const spans = []
    for (const {low, high} of findTracedIntervals(extended, axis, findExtreme(extended, axis, direction))) {
      spans.push([spans.at(-1)?.[1] === low ? (spans.pop()?.[0] ?? low) : low, high])
    }
    return spans
      .map(([low, high]) => [Math.max(low, 0), Math.min(high, size[1 - axis])])
      .filter(([low, high]) => low < high)
      .map(([low, high]) => {
        const middle = (low + high) / 2
        const arrowhead = [[base, middle - ARROW_SIZE], [tip, middle], [base, middle + ARROW_SIZE]]
        return axis ? arrowhead.map((point) => point.toReversed()) : arrowhead
      })
  })
}

/**
 * Returns whether the edge from vertex `index` to the next lies on one of `sides`.
 * @param {Point[]} points In scaled space.
 * @param {Side[]} sides
 * @param {number} index
 */
export function isUnboundedEdge(points, sides, index) {
  return sides.some((side) => {
    const [axis, direction] = SIDES[side]
    const edge = findExtreme(points, axis, direction)
    return points[index][axis] === edge && points[(index + 1) % points.length][axis] === edge
  })
}

/**
 * Moves vertex `index` to `target`. Each of `sides` moves with it as needed to stay straight and
 * outermost, because only the part of an outline at its extent continues without limit.
 * @param {Point[]} points In scaled space.
 * @param {Side[]} sides
 * @param {number} index
 * @param {Point} target
 */
export function moveVertex(points, sides, index, target) {
  return sides.reduce((moved, side) => {
    const [axis, direction] = SIDES[side]
    const edge = findExtreme(points, axis, direction)
    const isOnEdge = points.map((point) => point[axis] === edge)
    const others = moved.filter((_, vertexIndex) => !isOnEdge[vertexIndex])
    const newEdge = findExtreme([...others, isOnEdge[index] ? target : target.with(axis, edge)], axis, direction)
    return moved.map((point, vertexIndex) => (isOnEdge[vertexIndex] ? point.with(axis, newEdge) : point))
  }, points.with(index, target))
}
