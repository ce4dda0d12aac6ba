// The controls beside a patient's name. They keep the rest of the URL, which only the browser knows.

import { el, refill } from "../dom.js";
import { component } from "../host.js";
import { changed, go, parameter } from "../url.js";

export const mount = component((root, /** @type {{ views: Record<string, string> }} */ { views }, signal) => {
  function draw() {
    const shown = parameter("view") in views ? parameter("view") : "timeline";
    const asked = Boolean(parameter("sensitive"));
    const known = el("input", { name: "known", value: parameter("known"), placeholder: "any date", maxlength: 40 });
    const submit = (/** @type {Event} */ event) => {
      event.preventDefault();
      go(changed({ known: known.value.trim(), point: null, from: null, to: null }));
    };
    const sensitive = () => go(changed({ sensitive: asked ? null : 1 }));
    const buttons = Object.entries(views).map(([view, name]) =>
      el("button", { name: view, "aria-pressed": view === shown, click: () => go(changed({ view })) }, name),
    );
    refill(
      root,
      el("button", { name: "sensitive", "aria-pressed": asked, click: sensitive }, "Sensitive findings"),
      el("form", { submit }, el("label", {}, "As known on ", known)),
      el("div", { class: "tabs", role: "group", "aria-label": "View" }, ...buttons),
      el("button", { name: "print", click: () => print() }, "Print"),
    );
  }
  root.classList.add("controls");
  addEventListener("popstate", draw, { signal });
  draw();
});
