// Makes a strip of days, or a calendar, one tab stop within which the arrow keys move.

/**
 * Returns the days of the strip or calendar that an element is one of, if any.
 * @param {EventTarget | null} day
 */
const daysBeside = (day) => {
  if (!(day instanceof HTMLElement) || !day.parentElement?.matches(".days, .calendar")) return [];
  return all("a", day.parentElement);
};

/** @param {FocusEvent} event */
function holdTabStop({ target }) {
  for (const day of daysBeside(target)) day.tabIndex = day === target ? 0 : -1;
}

/** @param {KeyboardEvent} event */
function moveAlongDays(event) {
  const days = daysBeside(event.target);
  const place = days.findIndex((day) => day === event.target);
  if (place < 0 || event.altKey || event.metaKey) return;
  if (event.key === "Escape") return days[place].blur();
  const week = days[place].closest(".calendar") ? 7 : NaN;
  const places = {
    ArrowLeft: place - 1,
    ArrowRight: place + 1,
    ArrowUp: place - week,
    ArrowDown: place + week,
    Home: 0,
    End: days.length - 1,
  };
  const next = days[places[/** @type {keyof places} */ (event.key)]];
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

addEventListener("focusin", holdTabStop);
addEventListener("keydown", moveAlongDays);
