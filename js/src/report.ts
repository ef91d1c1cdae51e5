/** The offline report: the widgets' own views, with a stand-in for the kernel. */

import type { Bytes, Model } from "./host";
import type { Quantity } from "./selection";
import { type ColumnMessage, Store, type StoreTraits } from "./store";
import pairs from "./views/pairs";
import parallel from "./views/parallel";
import type { Traits } from "./views/plot";
import trace from "./views/trace";

interface Report {
  store: StoreTraits;
  columns: { column: ColumnMessage["columns"][number]; buffers: Bytes[] }[];
  views: Record<string, Pick<Traits<never>, "axes" | "options">>;
  labels: string[];
  captions: Record<string, string>;
}

class StandIn<State> implements Model<State> {
  private readonly events = new EventTarget();

  constructor(
    private readonly state: State,
    readonly send: (message: object) => void,
  ) {}

  get<Name extends keyof State>(name: Name): State[Name] {
    return this.state[name];
  }

  set<Name extends keyof State>(name: Name, value: State[Name]): void {
    this.state[name] = value;
    this.emit(`change:${String(name)}`);
  }

  save_changes(): void {}

  on(event: string, callback: (message: never, buffers: Bytes[]) => void): void {
    this.events.addEventListener(event, (it) => callback(...((it as CustomEvent).detail as [never, Bytes[]])));
  }

  emit(event: string, ...detail: unknown[]): void {
    this.events.dispatchEvent(new CustomEvent(event, { detail }));
  }
}

function showPlots(report: Report): void {
  const kernel: StandIn<StoreTraits> = new StandIn(report.store, () => kernel.emit("change:selection"));
  const store = new Store(kernel);
  const columns = report.columns.map(({ column }) => column);
  kernel.emit(
    "msg:custom",
    { version: 0, columns },
    report.columns.flatMap(({ buffers }) => buffers),
  );

  for (const [name, view] of Object.entries({ trace, pairs, parallel })) {
    const traits = { ...report.views[name], store: "", captions: report.captions, suggestions: report.labels };
    const model: StandIn<Traits<never>> = new StandIn<Traits<never>>(traits, (message) => {
      const [{ add }, axes] = [message as { add: string }, model.get("axes")];
      const found: Quantity | undefined = columns.find(({ label }) => label === add);
      if (found && report.labels.includes(add) && !axes.some(({ label }) => label === add)) {
        model.set("axes", [...axes, { label: add, scale: found.scale }]);
      }
    });
    const host = { getWidget: async () => ({ exports: store }) };
    view.render({
      model,
      host,
      el: document.getElementById(name) as HTMLElement,
      signal: new AbortController().signal,
    });
  }
}

function makeSortable(table: HTMLTableElement): void {
  const [heads, [body]] = [[...table.querySelectorAll("th")], table.tBodies];
  const names = new Intl.Collator(undefined, { numeric: true });
  const number = (text: string) => Number(text.replace("✗", "").replaceAll("−", "-").replace("inf", "Infinity"));
  heads.forEach((head, column) => {
    head.onclick = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      for (const other of heads) other.ariaSort = other !== head ? null : sign > 0 ? "ascending" : "descending";
      const rows = [...body.rows].map((row) => ({ row, text: row.cells[column].textContent ?? "" }));
      const missing = (text: string) => +Number.isNaN(number(text));
      rows.sort(({ text: a }, { text: b }) =>
        column ? missing(a) - missing(b) || sign * (number(a) - number(b)) || 0 : sign * names.compare(a, b),
      );
      body.append(...rows.map(({ row }) => row));
    };
  });
}

const decoded = (_key: string, value: { base64?: string } | null) =>
  typeof value?.base64 === "string" && Object.keys(value).length === 1
    ? Uint8Array.from(atob(value.base64), (letter) => letter.charCodeAt(0))
    : value;

showPlots(JSON.parse(document.getElementById("data")?.textContent ?? "", decoded));
makeSortable(document.querySelector(".bt-list table") as HTMLTableElement);
