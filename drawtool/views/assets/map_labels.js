// Lays out the texts on a map, which are region titles and cluster keywords, so that none overlap.

const CHARACTER_WIDTH = 6.6 // pixels, on average
const LINE_HEIGHT = 14 // pixels
const CHORD_FRACTIONS = [0.5, 0.35, 0.65] // of an outline's height

/** @typedef {{x: number, y: number, text: string, isKeyword: boolean}} MapLabel */

/**
 * Return those of `labels` that fit, earlier ones first. A list of words may lose its last words.
 * @param {MapLabel[]} labels centred on pixels of the frame
 * @param {number[]} frameSize
 * @returns {MapLabel[]}
 */
export function layOutLabels(labels, [width, height]) {
  /** @type {MapLabel[]} */
  const visibleLabels = []
  for (const label of labels) {
    if (!(label.x >= 0 && label.x <= width && label.y >= 0 && label.y <= height)) continue
    const words = label.text.split(", ")
    const candidates = words.map((_, index) => {
      const text = words.slice(0, words.length - index).join(", ")
      const margin = measureText(text) / 2
      return {...label, x: Math.max(margin, Math.min(width - margin, label.x)), text}
    })
    const candidate = candidates.find((first) => !visibleLabels.some((second) => doOverlap(first, second)))
    if (candidate) visibleLabels.push(candidate)
  }
  return visibleLabels
}

/**
 * Return the midpoint of a wide horizontal chord of `outline` within the frame; NaN if it has none.
 * @param {number[][]} outline in pixels
 * @param {number[]} frameSize
 */
export function findInteriorPoint(outline, [width, height]) {
  const heights = outline.map(([, y]) => y)
  const [top, bottom] = [Math.max(0, Math.min(...heights)), Math.min(height, Math.max(...heights))]
  let widestChord = {x: NaN, y: NaN, length: 0}
  for (const fraction of CHORD_FRACTIONS) {
    const y = top + fraction * (bottom - top)
    const crossings = outline.flatMap(([x0, y0], index) => {
      const [x1, y1] = outline[(index + 1) % outline.length]
      return y0 > y === y1 > y ? [] : [Math.max(0, Math.min(width, x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)))]
    })
    crossings.sort((first, second) => first - second)
    for (let index = 0; index < crossings.length; index += 2) {
      const length = crossings[index + 1] - crossings[index]
      if (length > 1.2 * widestChord.length) widestChord = {x: crossings[index] + length / 2, y, length}
    }
  }
  return {x: widestChord.x, y: widestChord.y}
}

/** @param {string} text */
function measureText(text) {
  return (text.length + 1) * CHARACTER_WIDTH
}

/**
 * @param {MapLabel} first
 * @param {MapLabel} second
 */
function doOverlap(first, second) {
  const minDistance = (measureText(first.text) + measureText(second.text)) / 2
  return Math.abs(first.y - second.y) < LINE_HEIGHT && Math.abs(first.x - second.x) < minDistance
}
