// PLACEHOLDER
import { router } from "../router.ts";

export const exampleRoutes = router();
