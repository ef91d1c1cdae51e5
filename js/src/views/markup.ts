/** HTML from the kernel, whose named controls report their clicks to it. */

import { element, type RenderContext } from "../host";
import { dismissPopovers } from "./controls";

/** Change only what differs. That is quick to lay out, and keeps the focus, the scroll and an open popover. */
function patch(old: Node, wanted: Node): void {
  const [have, want] = [[...old.childNodes], [...wanted.childNodes]];
  want.forEach((next, at) => {
    const now = have[at];
    if (!now) old.appendChild(next);
    else if (now.nodeName !== next.nodeName) now.replaceWith(next);
    else if (now instanceof Element && next instanceof Element) {
      if (now.getAttribute("data-page") !== next.getAttribute("data-page")) now.scrollTop = 0;
      if (now instanceof HTMLInputElement) now.checked = next.hasAttribute("checked");
      for (const name of now.getAttributeNames())
        if (name !== "open" && !next.hasAttribute(name)) now.removeAttribute(name);
      for (const { name, value } of next.attributes)
        if (now.getAttribute(name) !== value) now.setAttribute(name, value);
      patch(now, next);
    } else if (now.nodeValue !== next.nodeValue) now.nodeValue = next.nodeValue;
  });
  for (const extra of have.slice(want.length)) extra.remove();
}

export default {
  render({ model, el, signal }: RenderContext<{ html: string }>): void {
    // The Python side escapes all of a user's text that goes into the HTML.
    const show = () => patch(el, element("template", { innerHTML: model.get("html") }).content);
    el.dataset.lmSuppressShortcuts = "true";
    el.onclick = (event) => {
      const name = (event.target as Element).closest("button[name], input[name]")?.getAttribute("name");
      if (!name) return;
      event.preventDefault(); // The kernel decides whether a box is ticked.
      model.send({ name });
    };
    dismissPopovers(el, signal);
    model.on("change:html", show);
    signal.addEventListener("abort", () => el.replaceChildren());
    show();
  },
};
