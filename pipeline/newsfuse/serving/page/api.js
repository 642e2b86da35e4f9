// Calls to the service. Paths are relative, so the page also works under a proxy's prefix.

import { fill, h, icon } from "./dom.js";

/** The answer of /health. */
export const service = {};

async function call(method, path, body) {
  const headers = {};
  const token = sessionStorage.getItem("token");
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(path, { method, headers, body }).catch(() => {
    throw new Error("The service does not answer. Is newsfuse serve still running?");
  });
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(detail ?? `The service failed (${response.status}).`), { status: response.status });
  }
  return response;
}

export async function api(method, path, body) {
  const response = await call(method, path, body);
  return response.status === 204 ? null : response.json();
}

/** Refuses files past the limit here: a browser that is cut off while sending cannot read the reason. */
export function checkSize(files, limit) {
  if (files.reduce((sum, file) => sum + file.size, 0) > limit) {
    throw new Error(`That is more than the ${limit / 2 ** 20} MB that the service takes at once.`);
  }
}

export function formData(fields, files) {
  checkSize(files, service.limits.request_bytes);
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value !== null) data.append(name, value);
  for (const file of files) data.append("image", file);
  return data;
}

export async function download(name) {
  const url = URL.createObjectURL(await (await call("GET", name)).blob());
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

async function fetchPicture(path, side) {
  const response = await call("GET", `${path}${path.includes("?") ? "&" : "?"}side=${side}`);
  return response.blob();
}

async function convertPicture(file, side) {
  const response = await call("POST", `preview?side=${side}`, formData({}, [file]));
  return response.blob();
}

async function imageOf(blob) {
  const image = h("img", { alt: "A picture of the post", src: URL.createObjectURL(blob) });
  try {
    await image.decode();
    return image;
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

async function loadPicture(source, side) {
  if (!(source instanceof File)) return imageOf(await fetchPicture(source, side));
  // Most browsers cannot show HEIC or TIFF.
  return imageOf(source).catch(async () => imageOf(await convertPicture(source, side)));
}

/** A picture from a file or from the service. It is fetched, not linked, since a link cannot carry the token. */
export function picture(source, side = 800) {
  const frame = h("span.picture");
  const observer = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    try {
      fill(frame, await loadPicture(source, side));
    } catch {
      fill(frame, icon("picture"), h("small", source.name ?? "Cannot be shown")).classList.add("missing");
    }
  });
  observer.observe(frame);
  return frame;
}
