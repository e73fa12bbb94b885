/** To the second, as Heat writes it. */
export function timeText(milliseconds: number | undefined): string | null {
  return milliseconds === undefined ? null : new Date(milliseconds).toISOString().replace(/\.\d+Z$/, 'Z');
}
