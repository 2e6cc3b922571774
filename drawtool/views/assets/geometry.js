// Distances and hits in pixels. They decide what the pointer is on, never which rows are matched.

export const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0)

export const edges = (corners) => corners.map((from, at) => [from, corners[(at + 1) % corners.length]])

export const box = ([x0, y0], [x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]

export function distanceToEdge([x, y], [[x0, y0], [x1, y1]]) {
  const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2)
  const share = Math.max(0, Math.min(1, along || 0))
  return distance([x, y], [x0 + share * (x1 - x0), y0 + share * (y1 - y0)])
}

export function holds(corners, [x, y]) {
  const crossed = ([[x0, y0], [x1, y1]]) => y0 > y != y1 > y && x < x0 + ((y - y0) / (y1 - y0)) * (x1 - x0)
  return edges(corners).filter(crossed).length % 2 == 1
}

export function area(corners) {
  return Math.abs(edges(corners).reduce((sum, [[x0, y0], [x1, y1]]) => sum + x0 * y1 - x1 * y0, 0)) / 2
}

// The position of the smallest distance, if that is within reach; otherwise -1.
export function nearest(distances, reach) {
  const least = Math.min(...distances)
  return least <= reach ? distances.indexOf(least) : -1
}
