import { extendZodWithOpenApi, OpenApiGeneratorV31, type RouteConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { VERSION } from '../runtime/version.js';
import { type ListedRoute, ROUTES } from '../api/routes/mod.js';

extendZodWithOpenApi(z);

const ERROR = z
  .object({
    error: z.object({
      code: z.string().describe('Stable, for programs'),
      message: z.string().describe('One line for people, with the cause and what mends it'),
    }),
  })
  .openapi('Error');
const TOKEN = { type: 'http', scheme: 'bearer', description: "The token in the data folder's node.json" } as const;

/** The API's description, generated from the schemas that check its requests and type its answers. */
export const OPENAPI_DOCUMENT: object = new OpenApiGeneratorV31([
  { type: 'component', componentType: 'securitySchemes', name: 'token', component: TOKEN },
  ...ROUTES.map((route) => ({ type: 'route' as const, route: operationOf(route) })),
]).generateDocument({
  openapi: '3.1.0',
  info: { title: 'rookery', version: VERSION, description: 'Later versions may add fields to any answer.' },
  servers: [{ url: '/api/v1' }],
});

function operationOf(route: ListedRoute): RouteConfig {
  const method = route.method === 'GET' ? 'get' : 'post';
  return {
    method,
    path: route.path.replace(/:(\w+)/g, '{$1}'),
    operationId: method + route.path.replace(/\W+(\w)/g, (_, first: string) => first.toUpperCase()),
    summary: route.summary,
    security: route.access === 'operator' ? [{ token: [] }] : [{}, { token: [] }],
    parameters: [],
    request: requestOf(route),
    responses: { 200: responseOf(route), default: { description: 'A failure', content: json(ERROR) } },
  };
}

function requestOf(route: ListedRoute): RouteConfig['request'] {
  const { shape, catchall } = route.input.def;
  const inPath = ([name]: [string, unknown]): boolean => route.path.split('/').includes(`:${name}`);
  const fields = Object.entries(shape);
  const params = z.object(Object.fromEntries(fields.filter(inPath)));
  const others = z.object(Object.fromEntries(fields.filter((field) => !inPath(field))));
  if (route.method === 'GET') return { params, query: others };
  if ('upload' in route) {
    return { params, query: others, body: { required: true, content: { 'application/octet-stream': {} } } };
  }
  if (fields.every(inPath)) return { params };
  const content = json(catchall === undefined ? others : others.catchall(catchall));
  return { params, body: { required: !others.safeParse({}).success, content } };
}

function responseOf(route: ListedRoute): RouteConfig['responses'][string] {
  if ('handle' in route) return { description: 'Success', content: json(route.output) };
  if ('download' in route) {
    return { description: 'The file. A failure on the way cuts the connection.', content: { [route.mediaType]: {} } };
  }
  return {
    description: 'One of these on each line. The last is the event "done", or an error.',
    content: { 'application/x-ndjson': { schema: z.union([route.output, ERROR]) } },
  };
}

function json(schema: z.ZodType): Record<string, { schema: z.ZodType }> {
  return { 'application/json': { schema } };
}
