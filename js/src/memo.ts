/** Values that are kept for as long as what they were made from stays the same. */
export class Memo {
  private kept = new Map<string, { inputs: unknown[]; value: unknown }>();
  private used = new Set<string>();

  get<Value>(name: string, inputs: unknown[], make: () => Value): Value {
    this.used.add(name);
    const old = this.kept.get(name);
    if (old?.inputs.length === inputs.length && inputs.every((input, at) => Object.is(input, old.inputs[at]))) {
      return old.value as Value;
    }
    const value = make();
    this.kept.set(name, { inputs, value });
    return value;
  }

  /** Forget whatever has not been asked for since the last sweep. */
  sweep(): void {
    for (const name of this.kept.keys()) if (!this.used.has(name)) this.kept.delete(name);
    this.used.clear();
  }
}
