import type { VNode } from 'preact';
import { useEffect, useErrorBoundary } from 'preact/hooks';
import { messageOf } from '../../shared/values/diagnostics.ts';
import { hrefOf } from '../model/place.ts';
import { usePlace } from './hooks.ts';
import { Problem } from './parts.tsx';
import { ProjectChooser } from './project-chooser.tsx';
import { SignIn } from './sign-in.tsx';
import { StackList } from './stack-list.tsx';
import { StackPage } from './stack-page.tsx';

function findOnSlash(event: KeyboardEvent): void {
  if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
  document.querySelector<HTMLElement>('.find')?.focus();
  event.preventDefault();
}

export function App(): VNode {
  const place = usePlace();
  const { project, stack, id, deleted } = place;
  const [fault, recover] = useErrorBoundary() as [unknown, () => void];
  useEffect(recover, [place]);
  useEffect(() => {
    addEventListener('keydown', findOnSlash);
    return () => removeEventListener('keydown', findOnSlash);
  }, []);
  useEffect(() => {
    document.title = [stack, project, 'Calor'].filter(Boolean).join(' · ');
  }, [project, stack]);
  const page = JSON.stringify([project, stack, id]);
  return (
    <>
      <header class="top">
        <a class="brand" href={hrefOf({ project })}>
          <img src="icon.svg" alt="" width={22} height={22} />
          Calor
        </a>
        <a href={hrefOf({ project, deleted })}>Stacks</a>
        <ProjectChooser key={project} project={project} />
      </header>
      <SignIn>
        {fault ? (
          <Problem message={`The console could not show this: ${messageOf(fault)}`} />
        ) : stack === undefined ? (
          <StackList key={page} place={place} />
        ) : (
          <StackPage key={page} place={place} name={stack} />
        )}
      </SignIn>
    </>
  );
}
