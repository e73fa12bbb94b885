const MIB = 1024 * 1024;

/** Every bound on users' input. docs/limits.md lists them. */
export const LIMITS = {
  /** Characters in one template, environment or other file. */
  fileSize: 16 * MIB,
  /** Characters in a template together with all its files. */
  bundleSize: 64 * MIB,
  bundleFiles: 10_000,
  /** Bytes in an export as compact JSON, for it to be adopted. */
  exportSize: 256 * MIB,
  /** Nodes in a request that carries documents, such as an export. */
  requestNodes: 10_000_000,
  /** Levels of lists and maps, in a document or in a computed value. */
  nesting: 100,
  /** Nodes in a document once its aliases are expanded. */
  documentNodes: 2_000_000,
  /** Items in a function's result, at all levels together. */
  resultItems: 1_000_000,
  /** Characters in a function's result, in all its texts together. */
  resultText: 16 * MIB,
  /** Characters that one call searches for placeholders, counting a pass for each. */
  searchedText: 500_000_000,
  /** Digits in an integer. */
  integerDigits: 4_300,
  /** Evaluation steps of one YAQL expression. */
  yaqlSteps: 5_000_000,
  /** Milliseconds for a pattern that needs backtracking. */
  patternMilliseconds: 1_000,
  /** Matching cannot be interrupted while a pattern compiles, so these two bound that. */
  patternLength: 20_000,
  patternUnicodeClasses: 600,
  /** Mappings that lead from one type to its implementation. */
  registryHops: 50,
  /** In a stack together with its nested stacks. */
  resourcesInStack: 100_000,
  /** Characters in a resource's name. */
  resourceName: 255,
} as const;

/** Levels of nested stacks below the top one, unless the `maxStackDepth` setting says otherwise. */
export const DEFAULT_MAX_STACK_DEPTH = 5;
