/** One posterior in the browser. Views read it and brush through it; it keeps the kernel informed. */

import { bits, floats } from "./codec";
import type { Bytes, Model } from "./host";
import { Memo } from "./memo";
import type { Clause, Clauses, Column, Quantity, Subset } from "./selection";
import { ITERATION, inside, intersect } from "./selection";

export interface Flags {
  draws: Bytes;
  warmup: Bytes;
}

export interface Fit {
  version: number;
  chains: number[];
  colours: string[];
  draws: number;
  warmup: number;
  running: boolean;
  divergent: Flags | null;
  treedepth: Flags | null;
  palette: Record<"divergent" | "treedepth" | "accent" | "reference", string>;
}

export interface StoreTraits {
  fit: Fit;
  window: { cut: number; off: number[] };
  /** `seen` is the last change that the kernel has applied from each page. */
  selection: { clauses: Clauses; seen: Record<string, number> };
  weights: { values: Bytes | null; caption: string };
}

export interface ColumnMessage {
  version: number;
  columns: Omit<Column, "points" | "warmup">[];
}

/** A null key stands for every clause, and a null clause for its removal. */
interface Change {
  number: number;
  key: string | null;
  clause: Clause | null;
}

const SYNC_EVERY_MS = 120;
const SILENCE_MS = 5000;
const CACHED_POINTS = 64e6;

export class Store {
  /** The kernel has left a request unanswered for a while. */
  silent = false;

  private readonly page = Math.random().toString(36).slice(2);
  private memo = new Memo();
  private masks = new Memo();
  private readonly listeners = new Set<() => void>();
  private readonly cache = new Map<string, Column>();
  private readonly asked = new Set<string>();
  private changes: Change[] = [];
  private made = 0;
  private sent = 0;
  private syncTimer = 0;
  private silenceTimer = 0;

  constructor(private readonly model: Model<StoreTraits>) {
    for (const trait of ["fit", "window", "selection", "weights"]) model.on(`change:${trait}`, () => this.heard());
    model.on("msg:custom", (message: ColumnMessage, buffers) => {
      message.columns.forEach((column, at) => {
        const points = { points: floats(buffers[2 * at]), warmup: floats(buffers[2 * at + 1]) };
        this.cache.set(columnKey(message.version, column), { ...column, ...points });
      });
      this.heard();
    });
  }

  get fit(): Fit {
    return this.model.get("fit");
  }

  get size(): number {
    return this.fit.chains.length * this.fit.draws;
  }

  get window(): StoreTraits["window"] {
    return this.model.get("window");
  }

  /** The positions of the chains that are switched on. */
  get chains(): number[] {
    return this.fit.chains.map((_, at) => at).filter((at) => !this.window.off.includes(at));
  }

  get shown(): Subset {
    const { fit, window } = this;
    return this.memo.get("shown", [fit, window], () => {
      const mask = new Uint8Array(this.size);
      for (const chain of this.chains) mask.fill(1, chain * fit.draws + window.cut, (chain + 1) * fit.draws);
      return intersect([mask]);
    });
  }

  flags(kind: "divergent" | "treedepth", phase: keyof Flags = "draws"): Uint8Array {
    const { fit } = this;
    return this.memo.get(kind + phase, [fit], () => {
      const count = fit.chains.length * fit[phase];
      return fit[kind] ? bits(fit[kind][phase], count) : new Uint8Array(count);
    });
  }

  /** The divergent draws that are on show. */
  get divergent(): Subset {
    return this.memo.get("divergent", [this.shown], () => intersect([this.shown.mask, this.flags("divergent")]));
  }

  /** Importance weights with a mean of 1, while a slider has moved. */
  get weights(): Float32Array | null {
    const { values } = this.model.get("weights");
    return this.memo.get("weights", [values], () => values && floats(values));
  }

  get weightsCaption(): string {
    return this.model.get("weights").caption;
  }

  /** The kernel's clauses, with this page's changes that it has not yet seen. */
  get clauses(): Clauses {
    let clauses = { ...this.model.get("selection").clauses };
    for (const { key, clause } of this.changes) {
      if (key === null) clauses = {};
      else if (clause === null) delete clauses[key];
      else clauses[key] = clause;
    }
    return clauses;
  }

  /** Null if there is no selection, and undefined until the columns that it needs have come. */
  get selected(): Subset | null | undefined {
    const clauses = Object.values(this.clauses);
    if (!clauses.length) return null;
    if (!this.columns(clauses.flatMap((clause) => (clause.kind === "bounds" ? clause.intervals : []))))
      return undefined;
    const masks = [this.shown.mask, ...clauses.flatMap((clause) => this.masksOf(clause))];
    this.masks.sweep();
    return this.memo.get("selected", masks, () => intersect(masks));
  }

  /** All of these columns, or undefined while any is on its way. */
  columns(quantities: Quantity[]): Column[] | undefined {
    const found = quantities.map((quantity) => this.column(quantity));
    const need = quantities.filter((quantity, at) => !found[at] && !this.asked.has(this.key(quantity)));
    for (const quantity of need) this.asked.add(this.key(quantity));
    if (need.length) this.send({ need: need.map(({ label, scale }) => ({ label, scale })) });
    return found.every((column) => column !== undefined) ? found : undefined;
  }

  /** Views repaint at once. The kernel hears at a gentler rate, and at once when `last`. */
  select(key: string | null, clause: Clause | null, last = true): void {
    this.changes = this.changes.filter((change) => key !== null && change.key !== key);
    this.changes.push({ number: ++this.made, key, clause });
    if (last) this.sync();
    else this.syncTimer ||= setTimeout(() => this.sync(), SYNC_EVERY_MS);
    this.notify();
  }

  subscribe(listener: () => void, signal: AbortSignal): void {
    this.listeners.add(listener);
    signal.addEventListener("abort", () => this.listeners.delete(listener));
  }

  /** JupyterLab keeps a closed widget's model, and this store with it, so the draws have to be let go. */
  empty(): void {
    this.cache.clear();
    this.memo = new Memo();
    this.masks = new Memo();
  }

  private key(quantity: Quantity): string {
    return columnKey(this.fit.version, quantity);
  }

  private column(quantity: Quantity): Column | undefined {
    if (quantity.label === ITERATION) return this.memo.get(ITERATION, [this.fit], () => iterations(this.fit));
    return this.cache.get(this.key(quantity));
  }

  private masksOf(clause: Clause): Uint8Array[] {
    if (clause.kind === "divergent") return [this.flags("divergent")];
    if (clause.kind === "mask") return [this.masks.get(clause.id, [this.fit], () => bits(clause.bits, this.size))];
    return clause.intervals.map((interval) => {
      const column = this.column(interval) as Column;
      return this.masks.get(`${interval.low} ${interval.high} ${this.key(interval)}`, [column], () =>
        inside(interval, column),
      );
    });
  }

  private sync(): void {
    clearTimeout(this.syncTimer);
    this.syncTimer = 0;
    const changes = this.changes.filter((change) => change.number > this.sent);
    this.sent = this.made;
    if (changes.length) this.send({ page: this.page, changes });
  }

  private send(message: object): void {
    this.silenceTimer ||= setTimeout(() => {
      this.silent = true;
      this.notify();
    }, SILENCE_MS);
    try {
      this.model.send(message);
    } catch {
      // A kernel that has shut down refuses messages. Brushing goes on, and the timer above says so.
    }
  }

  private heard(): void {
    clearTimeout(this.silenceTimer);
    this.silenceTimer = 0;
    this.silent = false;
    const seen = this.model.get("selection").seen[this.page] ?? 0;
    this.changes = this.changes.filter((change) => change.number > seen);
    let points = 0;
    for (const [key, column] of [...this.cache].reverse()) {
      points += column.points.length;
      if (Number.parseInt(key, 10) < this.fit.version || points > CACHED_POINTS) this.cache.delete(key);
      this.asked.delete(key);
    }
    this.notify();
  }

  private notify(): void {
    for (const listener of this.listeners) listener();
  }
}

function columnKey(version: number, { label, scale }: Quantity): string {
  return `${version} ${scale} ${label}`;
}

/** Draws count from 1 in each chain, and warm-up counts up to 0. */
function iterations(fit: Fit): Column {
  const numbers = (count: number, first: number) =>
    new Float32Array(fit.chains.length * count).map((_, at) => first + (at % count));
  const points = { points: numbers(fit.draws, 1), warmup: numbers(fit.warmup, 1 - fit.warmup) };
  return { label: ITERATION, scale: "linear", centre: 0, unit: 1, mean: 0, sd: 1, whole: true, scales: [], ...points };
}

export default {
  initialize({ model, signal }: { model: Model<StoreTraits>; signal: AbortSignal }): Store {
    const store = new Store(model);
    signal.addEventListener("abort", () => store.empty());
    return store;
  },
};
