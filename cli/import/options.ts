export interface ImportOptions {
  readonly parameter?: ReadonlyMap<string, string>;
  readonly out?: string;
  readonly takeFrom?: readonly string[];
}

/** `given` must have the `needed` ones of the `hidden` parameters, and nothing but hidden ones. */
export function checkHidden(
  service: string,
  { name, hidden, needed = hidden }: { name: string; hidden: readonly string[]; needed?: readonly string[] },
  given: ReadonlyMap<string, string>,
): void {
  const missing = needed.filter((key) => !given.has(key));
  if (missing.length > 0)
    throw new Error(
      `${service} hides some parameters. Pass the values that it has: ${missing.map((key) => `-P ${key}=...`).join(' ')}`,
    );
  const stray = [...given.keys()].find((key) => !hidden.includes(key));
  if (stray !== undefined)
    throw new Error(`${stray} is not a hidden parameter of ${name}, and an import changes nothing`);
}
