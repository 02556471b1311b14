/** The lines that the file tools' server appends to its status file. The cause follows `failed`. */
export const fileToolStatus = { listed: 'listed', answered: 'answered', failed: 'failed: ' };
