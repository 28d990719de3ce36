// Runs a program for wasm32-unknown-unknown. It gets no imports, and a panic in it is an uncaught error here.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), {});
process.exit(instance.exports.main(0, 0));
