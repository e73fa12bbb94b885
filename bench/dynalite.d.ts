// The package has no types.
declare module 'dynalite' {
  import type { AddressInfo, Server } from 'node:net';

  interface Dynalite extends Server {
    address(): AddressInfo;
  }

  export default function dynalite(options: { createTableMs: number }): Dynalite;
}
