// Ticks for plots that are drawn in scaled space. Only for the eye: rules/model/scales.py does the matching.
import {fromWallClock, toWallClock} from "./local_time.js"

const DAY = 86400000

const SCALES = {
  linear: {toData: (coordinate) => coordinate, snapsToZero: true},
  log: {toData: (coordinate) => 10 ** coordinate, toCoordinate: Math.log10},
  symlog: {
    toData: (coordinate, width) => Math.sign(coordinate) * width * (10 ** Math.abs(coordinate) - 1),
    toCoordinate: (value, width) => Math.sign(value) * Math.log10(1 + Math.abs(value) / width),
  },
  date: {formatTick: spellDate},
}

// The roundest number near each of a few evenly spaced places.
export function places(start, end, scale, width) {
  const {toData, toCoordinate} = SCALES[scale]
  const step = (end - start) / 7
  const values = Array.from({length: 7}, (_, at) => {
    const low = start + at * step
    return roundest(toData(low, width), toData(low + step, width))
  })
  const found = [...new Set(values)].map((value) => toCoordinate(value, width))
  return found.filter((place, at) => isFinite(place) && !(place - found[at - 1] < step / 3))
}

function roundest(low, high) {
  if (low <= 0 && high >= 0) return 0
  if (high < 0) return -roundest(-high, -low)
  const within = (value) => low <= value && value <= high
  const decade = 10 ** Math.floor(Math.log10(high))
  const simple = [1, 3, 2, 5].map((digit) => digit * decade).find(within)
  if (simple) return simple
  for (let unit = decade; unit > decade / 1e14; unit /= 10) {
    const nearest = [1, 0.5, 0.2].map((part) => Math.round((low + high) / 2 / unit / part) * unit * part)
    if (nearest.some(within)) return nearest.find(within)
  }
  return low
}

// The ticks that `utcTicker` gives for the wall clock of `timeZone`, so that days start at its midnight.
export function computeLocalTicks({start, end}, utcTicker, timeZone) {
  const {major} = utcTicker.get_ticks(toWallClock(start, timeZone), toWallClock(end, timeZone))
  return [...new Set(major.map((wallClock) => fromWallClock(wallClock, timeZone)))]
}

export function spell(tick, ticks, scale, width, timeZone) {
  if (timeZone) {
    const wallClocks = ticks.map((instant) => toWallClock(instant, timeZone))
    return spell(toWallClock(tick, timeZone), wallClocks, scale, width)
  }
  const {toData, formatTick, snapsToZero} = SCALES[scale]
  const step = Math.abs(ticks[1] - ticks[0]) || DAY
  if (formatTick) return formatTick(tick, step)
  const noise = snapsToZero && ticks.length > 1 && Math.abs(tick) < step / 1e6
  const value = noise ? 0 : Number(toData(tick, width).toPrecision(13))
  const size = Math.abs(value)
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential()
  const notation = size >= 1e4 && value == Number(value.toPrecision(3)) ? "compact" : "standard"
  return value.toLocaleString("en", {notation, maximumSignificantDigits: 13, useGrouping: "min2"})
}

function spellDate(tick, step) {
  const text = new Date(tick).toJSON()?.replace("T", " ") ?? ""
  if (step >= DAY) return text.slice(0, step > 360 * DAY ? 4 : step > 27 * DAY ? 7 : 10)
  return step >= 60000 ? text.slice(0, 16) : text.slice(11, step >= 1000 ? 19 : 23)
}
