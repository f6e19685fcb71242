// PLACEHOLDER
import { router } from "../router.ts";

export const policyRoutes = router();
