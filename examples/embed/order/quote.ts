const quote = {
  execute({ params }: { params: { price: number; count: number } }) {
    const vat = Number(process.env.VAT ?? 0);
    return { data: { total: (params.price * params.count * (100 + vat)) / 100 } };
  },
};

export default { handlers: { quote } };
