// NOT AUTHENTICATION. Anybody can become any customer by pressing a button or editing a cookie.
// Replace this file with your own app's sessions.
import { type Context, Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";

export interface Customer {
  id: number;
  name: string;
}

export const CUSTOMERS: Customer[] = [
  { id: 1, name: "Tea House" },
  { id: 2, name: "Coffee Bar" },
];

const COOKIE = "pretend_customer";

export function signedIn(c: Context): Customer | undefined {
  return CUSTOMERS.find(({ id }) => String(id) === getCookie(c, COOKIE));
}

export const standInSignIn = new Hono().post("/pretend/:id", (c) => {
  setCookie(c, COOKIE, c.req.param("id"), { httpOnly: true, sameSite: "Lax" });
  return c.redirect("/", 303);
});
