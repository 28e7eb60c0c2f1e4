// An HTTP service on Node. Each path is a problem or a fix.
// Usage: node node_service.js PORT [PROCESSES], in an empty folder.
const { execFileSync } = require('child_process');
const cluster = require('cluster');
const crypto = require('crypto');
const fs = require('fs');
const http = require('http');
const { performance } = require('perf_hooks');
const { setTimeout: pause } = require('timers/promises');
const { promisify } = require('util');

const pbkdf2 = promisify(crypto.pbkdf2);
const nobodyNotifies = new Int32Array(new SharedArrayBuffer(4));

function render(rounds) {
  let x = 1;
  for (let i = 0; i < rounds; i++) x = Math.imul(x, 1103515245) ^ (x >>> 7);
  return x;
}

// Stands for execSync, or for a driver that blocks.
function quoteBlocking() {
  Atomics.wait(nobodyNotifies, 0, 0, 2);
  return render(100000);
}

async function quote() {
  await pause(2);
  return render(100000);
}

// A slow look-up is played by opening a FIFO, which blocks a thread of libuv's pool until a timer
// opens the other end.
async function lookUpForever(fifo) {
  execFileSync('mkfifo', [fifo]);
  for (;;) {
    const opened = fs.promises.open(fifo, 'r');
    await pause(50);
    const other = fs.openSync(fifo, 'r+');
    const handle = await opened;
    fs.closeSync(other);
    handle.close();
  }
}

let lookUps;
async function readBesideLookUps() {
  lookUps ??= ['a', 'b', 'c', 'd'].map(lookUpForever);
  await fs.promises.readFile(__filename);
  await pause(1);
}

async function scanThroughPool() {
  for (let i = 0; i < 200; i++) await fs.promises.stat(__filename);
}

function scanDirectly() {
  for (let i = 0; i < 200; i++) fs.statSync(__filename);
}

// Node's own account of its loop, and the time that the pool takes over a trivial job.
async function stats() {
  const { utilization } = performance.eventLoopUtilization();
  const began = performance.now();
  await fs.promises.stat(__filename);
  const took = (performance.now() - began).toFixed(1);
  return `eventLoopUtilization ${utilization.toFixed(2)}; a stat through the pool takes ${took} ms`;
}

const routes = {
  '/blocking': quoteBlocking,
  '/awaited': quote,
  '/report': () => render(1000000),
  '/hash': async () => (await pbkdf2('secret', 'salt', 5000, 32, 'sha256')).length,
  '/file': readBesideLookUps,
  '/scan': scanThroughPool,
  '/scan-directly': scanDirectly,
  '/stats': stats,
};

const [port, processes] = process.argv.slice(2).map(Number);
if (processes && cluster.isPrimary) {
  // Connections go to the workers in turn, so the port must not open before all have started.
  let waiting = processes;
  for (let i = 0; i < processes; i++) cluster.fork();
  cluster.on('message', () => {
    if (--waiting === 0) for (const worker of Object.values(cluster.workers)) worker.send('listen');
  });
} else {
  const server = http.createServer(async (request, response) => {
    response.end(String(await routes[request.url]()));
  });
  const listen = () => server.listen(port, '127.0.0.1');
  if (cluster.isWorker) process.once('message', listen).send('started');
  else listen();
}
