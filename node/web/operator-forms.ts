import type { z } from 'zod';
import { catchExpected, statusOf } from '../api/failures.js';
import { parseInput } from '../api/values.js';
import { NodeError } from '../runtime/errors.js';
import type { FormFields, WebApp, WebContext } from './context.js';
import { type Html, pathTo } from './markup.js';
import { signedForm } from './sign-in.js';

/** A form gives a notice of what it did, or names a job for the tab to follow, whose state a notice would outlast. */
type FormOutcome = string | { job: string; notice?: string };
type AddForm = <Input>(name: string, schema: z.ZodType<Input>, act: (input: Input) => Promise<FormOutcome>) => void;

/** Returns the function that adds the forms of the tab at `path`. If a form fails, `show` shows it again as it was filled in. */
export function formsOfTab(
  pages: WebApp,
  path: string,
  show: (c: WebContext, fields: FormFields, failure: NodeError) => Html | Promise<Html>,
): AddForm {
  return (name, schema, act) => {
    pages.post(`/operator/${name}`, async (c) => {
      const fields = signedForm(c);
      const outcome = await catchExpected(() => act(parseInput(schema, fields)));
      if (outcome instanceof NodeError) return c.html(await show(c, fields, outcome), statusOf(outcome));
      const { job, notice } = typeof outcome === 'string' ? { job: undefined, notice: outcome } : outcome;
      c.var.viewer.session!.notice = notice;
      return c.redirect(pathTo(path, { job }), 303);
    });
    // After a refused form, the address bar shows this path, and the operator may load it.
    pages.get(`/operator/${name}`, (c) => c.redirect(path, 303));
  };
}
