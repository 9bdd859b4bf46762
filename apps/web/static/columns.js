export const columnEditor = () => "";
export const tryFirst = () => false;
