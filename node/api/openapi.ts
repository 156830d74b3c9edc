import { z } from 'zod';
import { VERSION } from '../runtime/version.js';
import type { Route } from './route.js';
import { truth } from './values.js';

type Schema = z.core.JSONSchema.JSONSchema;

const ERROR = z.object({
  error: z.object({
    code: z.string().describe('Stable, for programs'),
    message: z.string().describe('One line for people, with the cause and what mends it'),
  }),
});
const ERROR_REFERENCE = { $ref: '#/components/schemas/Error' };

/** An OpenAPI 3.1 document, made from the schemas that check the requests and type the answers. */
export function describeApi(routes: readonly Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    (paths[route.path.replace(/:(\w+)/g, '{$1}')] ??= {})[route.method.toLowerCase()] = operationOf(route);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'rookery', version: VERSION, description: 'Later versions may add fields to any answer.' },
    servers: [{ url: '/api/v1' }],
    paths,
    components: {
      schemas: { Error: schemaOf(ERROR) },
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer', description: "The token in the data folder's node.json" },
      },
    },
  };
}

function operationOf(route: Route): object {
  const input = schemaOf(route.input);
  const fields = Object.entries(input.properties ?? {});
  const inPath = (name: string): boolean => route.path.split('/').includes(`:${name}`);
  const inBody = (name: string): boolean => route.method === 'POST' && !('upload' in route) && !inPath(name);
  const properties = Object.fromEntries(fields.filter(([name]) => inBody(name)));
  const required = input.required?.filter(inBody) ?? [];
  const json = { 'application/json': { schema: { ...input, properties, required } } };
  return {
    operationId: route.method.toLowerCase() + route.path.replace(/\W+(\w)/g, (_, first: string) => first.toUpperCase()),
    summary: route.summary,
    security: route.access === 'operator' ? [{ token: [] }] : [{}, { token: [] }],
    parameters: fields
      .filter(([name]) => !inBody(name))
      .map(([name, schema]) => ({
        name,
        in: inPath(name) ? 'path' : 'query',
        required: input.required?.includes(name) ?? false,
        schema,
      })),
    ...(Object.keys(properties).length > 0 && { requestBody: { required: required.length > 0, content: json } }),
    ...('upload' in route && { requestBody: { required: true, content: { 'application/octet-stream': {} } } }),
    responses: {
      200: answerOf(route),
      default: { description: 'A failure', content: { 'application/json': { schema: ERROR_REFERENCE } } },
    },
  };
}

function answerOf(route: Route): object {
  if (route.mediaType !== undefined) {
    return { description: 'The file. A failure on the way cuts the connection.', content: { [route.mediaType]: {} } };
  }
  const schema = schemaOf(route.output);
  if (!('upload' in route)) return { description: 'Success', content: { 'application/json': { schema } } };
  return {
    description: 'One of these on each line. The last is the event "done", or an error.',
    content: { 'application/x-ndjson': { schema: { anyOf: [schema, ERROR_REFERENCE] } } },
  };
}

/** Read as input, an object allows further fields unless it is strict, which is also what answers promise. */
function schemaOf(type: z.ZodType): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(type, {
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      // That "yes" is taken too is a kindness to people, and of no use to a generated client.
      if (zodSchema === (truth as unknown)) Object.assign(jsonSchema, { type: 'boolean', anyOf: undefined });
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return schema;
}
