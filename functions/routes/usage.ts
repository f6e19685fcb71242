// PLACEHOLDER
import { router } from "../router.ts";

export const usageRoutes = router();
