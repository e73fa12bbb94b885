export function isLoopback(url: string | undefined): boolean {
  return /^(?:127(?:\.\d+){3}|\[::1\]|(?:.+\.)?localhost)$/.test(URL.parse(url ?? '')?.hostname ?? '');
}
