/** Follows a listing to its end. `next` is the member of a page that says where the next one starts. */
export async function everyPage<Next extends string, Page extends Partial<Record<Next, string>>>(
  next: Next,
  fetch: (start: string | undefined) => Promise<Page>,
): Promise<Page[]> {
  const pages = [await fetch(undefined)];
  for (let start = pages[0]?.[next]; start; start = pages.at(-1)?.[next]) pages.push(await fetch(start));
  return pages;
}
