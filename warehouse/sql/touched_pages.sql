-- Stored pages that are new, have changed, or were not trusted last time.
SELECT page
FROM pages
ANTI JOIN (FROM last_pages WHERE status NOT IN ('stale', 'withheld')) USING (page, digest)
WHERE digest IS NOT NULL
ORDER BY page
