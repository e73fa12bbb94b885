// Whoever may list an account's resources can read their tags, names and descriptions.
import { marksAt, type Extension, type Marks, type ValidationContext } from '../../../plugin.ts';

const [SECRET_TAG, CONSENT] = ['secret-in-tag', 'aws_secrets_in_tags'];

/** As a warning that refuses a deployment, so that a stack that already has such a tag goes on working. */
export const secretTags: Extension = { refusedWarnings: [SECRET_TAG] };

function secretPaths(marks: Marks | undefined): string[][] {
  if (marks === true) return [[]];
  return [...(marks ?? [])].flatMap(([key, inner]) => secretPaths(inner).map((path) => [key, ...path]));
}

/** For the properties that become tags, names or descriptions on AWS. */
export function notSecret(...properties: string[]): (context: ValidationContext) => void {
  return (context) => {
    if (context.stack.environment.parameterDefaults.get(CONSENT)?.value === true) return;
    for (const property of properties) {
      const problem = `${property} holds a secret, and on AWS whoever may list resources could read it`;
      const advice = `Pass it in another property. To accept that, add to parameter_defaults: ${CONSENT}: true`;
      for (const path of secretPaths(marksAt(context.marks, property)))
        context.warn(SECRET_TAG, `${problem}. ${advice}`, property, ...path);
    }
  };
}
