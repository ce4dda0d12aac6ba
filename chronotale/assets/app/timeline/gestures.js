// The wheel and two fingers zoom, and a drag pans.

/** @import { Page } from "../patient/view.js" */

const DRAG = 4; // pixels that a click may slip

/**
 * @param {HTMLElement} plot
 * @param {HTMLElement} scroller A drag up or down scrolls it.
 * @param {Page} page
 * @param {(event: MouseEvent) => number} xOf
 * @param {(event: PointerEvent) => void} onClick It is given the press.
 */
export function listenForGestures(plot, scroller, page, xOf, onClick) {
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  /** @type {PointerEvent | null} */
  let press = null;
  const isOnMarks = (/** @type {Event} */ { target }) =>
    target instanceof Element && !target.closest(".names, .statement");

  const wheel = (/** @type {WheelEvent} */ event) => {
    if (!isOnMarks(event)) return;
    event.preventDefault();
    const [across, down] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) page.move({ by: across || down });
    else page.move({ factor: Math.exp(down / (event.ctrlKey ? 100 : 400)), about: xOf(event) });
  };
  plot.addEventListener("wheel", wheel, { passive: false });

  plot.addEventListener("pointerdown", (event) => {
    const isOnScrollbar = event.target === scroller && event.offsetX >= scroller.clientWidth;
    if (event.button || !isOnMarks(event) || isOnScrollbar) return;
    pointers.set(event.pointerId, event);
    press = pointers.size === 1 ? event : null;
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last || (press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) < DRAG)) return;
    press = null;
    const other = [...pointers.values()].find(({ pointerId }) => pointerId !== event.pointerId);
    pointers.set(event.pointerId, event);
    if (other) {
      const [before, after] = [last, event].map(({ clientX }) => Math.max(Math.abs(clientX - other.clientX), 20));
      page.move({ factor: before / after, about: xOf(other) });
    } else {
      scroller.scrollTop += last.clientY - event.clientY;
      page.move({ by: last.clientX - event.clientX });
    }
  });
  plot.addEventListener("pointerup", () => press && onClick(press));
  plot.addEventListener("lostpointercapture", (event) => {
    pointers.delete(event.pointerId);
    press = null;
  });
}
