// What the stored records share. A change that old data does not fit needs a new format: see store/migrations.ts.

/** Names stored content by its hash. */
export type BlobRef = string;

/** A plugin's JSON, as text, so that its keys cannot be taken for the store's own. */
export type JsonText = string;

/** Says who is at work, and until when others must believe it. */
export interface Lease {
  readonly until: number;
  /** The embedded host's process. Its leases end with it. */
  readonly process?: string;
  /** When a handler that failed gave it up. Its execution is then likely to try again. */
  readonly givenUpAt?: number;
}

/** Where a sleeping execution can be reached. */
export interface Parking {
  readonly token?: string;
  /** Something happened after it last looked. */
  readonly woken?: boolean;
}

export interface CloudPlace {
  readonly cloud: string;
  readonly region: string;
  readonly account: string;
  /** Where resources are made as a project's role, that role's account: `account` is only the host's. */
  readonly roleAccount?: string;
}

export interface Moment {
  readonly id: string;
  readonly at: number;
}

type KeysOf<Union> = Union extends unknown ? keyof Union : never;

/** A union in which each kind lacks the members of the others, so that any of them can be asked for. */
export type OneOf<Union, Keys extends PropertyKey = KeysOf<Union>> = Union extends unknown
  ? Union & { readonly [Key in Exclude<Keys, keyof Union>]?: undefined }
  : never;
