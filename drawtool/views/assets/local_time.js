// Converts between instants and the wall clock of a time zone, both as epoch milliseconds.

const DAY = 86400000

/** @type {Map<string, Intl.DateTimeFormat>} */
const offsetFormats = new Map()

/**
 * @param {number} instant
 * @param {string} timeZone An IANA name, or an offset such as "+09:00".
 */
function getOffset(instant, timeZone) {
  let text = timeZone
  if (!/^[-+]/.test(timeZone) && Number.isFinite(new Date(instant).getTime())) {
    const format = offsetFormats.get(timeZone) ?? new Intl.DateTimeFormat("en", {timeZone, timeZoneName: "longOffset"})
    offsetFormats.set(timeZone, format)
    text = format.format(instant)
  }
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /([-+−])(\d\d):(\d\d)(?::(\d\d))?$/.exec(text) ?? []
  return (sign === "+" ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
}

/**
 * @param {number} instant
 * @param {string} timeZone
 */
export function toWallClock(instant, timeZone) {
  return instant + getOffset(instant, timeZone)
}

/**
 * A time that the clocks skip is moved forward, and one that they repeat is the first occurrence.
 * @param {number} wallClock
 * @param {string} timeZone
 */
export function fromWallClock(wallClock, timeZone) {
  const candidates = [-DAY, DAY].map((shift) => wallClock - getOffset(wallClock + shift, timeZone))
  return candidates.find((instant) => toWallClock(instant, timeZone) === wallClock) ?? candidates[0]
}
