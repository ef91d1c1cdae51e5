/** HTML from the kernel, whose named controls report their clicks to it. */

import type { RenderContext } from "../host";
import { refill } from "./controls";

export default {
  render({ model, el, signal }: RenderContext<{ html: string }>): void {
    const show = () => {
      const scrolled = el.querySelector(".bt-scroll");
      const [top, left] = [scrolled?.scrollTop ?? 0, scrolled?.scrollLeft ?? 0];
      refill(el, () => {
        el.innerHTML = model.get("html"); // markup.py escapes all text that goes into it.
      });
      const now = el.querySelector(".bt-scroll");
      if (now?.getAttribute("data-page") === scrolled?.getAttribute("data-page")) now?.scrollTo(left, top);
    };
    el.dataset.lmSuppressShortcuts = "true";
    el.onclick = (event) => {
      const name = (event.target as Element).closest("button[name], input[name]")?.getAttribute("name");
      if (!name) return;
      event.preventDefault(); // The kernel decides whether a box is ticked.
      model.send({ name });
    };
    model.on("change:html", show);
    signal.addEventListener("abort", () => el.replaceChildren());
    show();
  },
};
