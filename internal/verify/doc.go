// Package verify says whether a migration has kept every machine. It prints nothing.
//
// Compare is pure: it compares one read of a shoot with an export from before the migration, its safety copy or its
// Nodes. Run selects the shoots and reads them. Follow is one poll of many migrations, for verify --wait and for migrate.
package verify
