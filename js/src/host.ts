/** The part of anywidget that we use. The offline report supplies its own. */

export type Bytes = ArrayBufferView;

export interface Model<Traits> {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  save_changes(): void;
  on(event: string, callback: (message: never, buffers: Bytes[]) => void): void;
  send(message: object): void;
}

export interface Host {
  getWidget(reference: string): Promise<{ exports: unknown }>;
}

export interface RenderContext<Traits> {
  model: Model<Traits>;
  el: HTMLElement;
  signal: AbortSignal;
  host?: Host;
}

/** An element with properties and children. Text is only ever added as text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
