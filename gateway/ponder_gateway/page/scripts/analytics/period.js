// The days that a view covers, by the viewer's own calendar.

/** The start of each of the last `count` days, the earliest first. Not all have 24 hours. */
export function lastDays(count) {
  const now = new Date();
  const back = (days) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - days);
  return Array.from({ length: count }, (_, at) => back(count - 1 - at));
}

/** As the API writes a day. */
export const dayOf = (date) =>
  [date.getFullYear(), date.getMonth() + 1, date.getDate()]
    .map((part) => String(part).padStart(2, "0"))
    .join("-");

export const timeZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;
