// PLACEHOLDER
import { router } from "../router.ts";

export const tokenRoutes = router();
