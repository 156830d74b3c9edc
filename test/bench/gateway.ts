// A mock of a home router's UPnP service, which `nat.ts` runs inside a router's network namespace. It forwards the
// ports that it is asked to. Its arguments are the router's addresses on the LAN and outside.
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const [lan, outside] = process.argv.slice(2);
const DEVICE = 'urn:schemas-upnp-org:device:InternetGatewayDevice:2';
const SERVICE = 'urn:schemas-upnp-org:service:WANIPConnection:2';
const HTTP_PORT = 5000;
const DESCRIPTION = `<root xmlns="urn:schemas-upnp-org:device-1-0"><device><deviceType>${DEVICE}</deviceType>
  <serviceList><service><serviceType>${SERVICE}</serviceType><SCPDURL>/scpd</SCPDURL><controlURL>/control</controlURL>
  </service></serviceList></device></root>`;

function perform(action: string, request: string): string {
  if (action === 'GetExternalIPAddress') return `<NewExternalIPAddress>${outside}</NewExternalIPAddress>`;
  if (action !== 'AddAnyPortMapping') return '';
  const field = (name: string) => new RegExp(`<${name}>([\\d.]+)<`).exec(request)![1];
  const [port, target] = [field('NewExternalPort'), `${field('NewInternalClient')}:${field('NewInternalPort')}`];
  execFileSync('nft', [`add rule ip router forwarded iifname uplink tcp dport ${port} dnat to ${target}`]);
  return `<NewReservedPort>${port}</NewReservedPort>`;
}

createServer((request, response) => {
  void text(request).then((body) => {
    const action = /#(\w+)/.exec(String(request.headers.soapaction))?.[1];
    response.setHeader('content-type', 'text/xml');
    if (action === undefined) return response.end(DESCRIPTION);
    return response.end(`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>
      <u:${action}Response xmlns:u="${SERVICE}">${perform(action, body)}</u:${action}Response></s:Body></s:Envelope>`);
  });
}).listen(HTTP_PORT, lan);

const ssdp = createSocket('udp4', (message, { port, address }) => {
  if (!message.toString().startsWith('M-SEARCH')) return;
  const headers = [`ST: ${DEVICE}`, `USN: uuid:mock::${DEVICE}`, `LOCATION: http://${lan}:${HTTP_PORT}/`];
  ssdp.send(['HTTP/1.1 200 OK', 'CACHE-CONTROL: max-age=1800', ...headers, '', ''].join('\r\n'), port, address);
});
ssdp.bind(1900, () => ssdp.addMembership('239.255.255.250', lan));
