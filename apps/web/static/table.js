export const tableView = () => "";
